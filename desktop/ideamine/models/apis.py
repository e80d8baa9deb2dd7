"""Calls to the model APIs. Keys are read from the environment at each call, and never stored."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import httpx

from ideamine.base import addresses, certificates
from ideamine.models.runner import (
    CLAUDE_ALIASES,
    JPEG,
    Access,
    Answer,
    ModelFailure,
    Request,
    Usage,
    classify_failure,
    strict_schema,
)

_HttpRequest = tuple[str, dict[str, str], dict[str, Any]]
"""A path, headers and a body."""

_CONNECT_SECONDS = 15
# How soon a call notices a cancel or a timeout.
_POLL_SECONDS = 0.1


class Api(ABC):
    """A runner that makes one HTTP request. Subclasses know the format of one service."""

    name: str
    key_variables: tuple[str, ...]
    """The environment variables that may hold the key. The first that is set counts."""
    url_variable: str
    """The environment variable that overrides `default_url`."""
    default_url: str

    @abstractmethod
    def _build_request(self, request: Request, model: str, key: str) -> _HttpRequest:
        """Returns what to POST for a request."""

    @abstractmethod
    def _parse_answer(self, reply: Any) -> Answer:
        """Reads a successful reply. It may assume the reply's shape, since `run` catches errors."""

    def access(self) -> Access:
        """Checks that a key is set. Whether it is valid shows only in a call."""
        if variable := self._key_variable():
            return Access(True, f"Uses {variable}.")
        return Access(False, f"No key. {self._how_to_log_in()}")

    def run(self, request: Request, model: str) -> Answer:
        """Makes one call. Raises ModelFailure."""
        variable = self._key_variable()
        if self.key_variables and not variable:
            raise ModelFailure(f"{self.name} has no key. {self._how_to_log_in()}", "not_logged_in")
        key = os.environ[variable].strip() if variable else ""
        path, headers, body = self._build_request(request, self._model_id(model), key)
        try:
            check = request.watchdog(self.name)
            response = asyncio.run(_post(self._url() + path, headers, body, check))
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeEncodeError) as error:
            # Only its kind: the text of some of these errors repeats the headers.
            raise ModelFailure(
                f"{self.name} cannot be reached ({type(error).__name__}). "
                f"Check the connection and {self.url_variable}."
            ) from None
        if not response.is_success:
            raise self._failure(response, key)
        try:
            return self._parse_answer(response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            message = f"{self.name} sent a reply with no answer in it, so nothing changed."
            raise ModelFailure(message, "bad_output") from None

    def _failure(self, response: httpx.Response, key: str) -> ModelFailure:
        reason = _error_text(response)
        if key:  # A service may quote the key that it refuses.
            reason = reason.replace(key, "…")
        status = response.status_code
        if "API key not valid" in reason:  # Gemini does not send this with a 401.
            status = 401
        return classify_failure(status, self.name, reason, login=self._how_to_log_in())

    def _model_id(self, model: str) -> str:
        """Returns the service's own name for the model."""
        if model in CLAUDE_ALIASES:
            raise ModelFailure(f"{self.name} has no model {model!r}. Choose one in the settings.")
        return model

    def _url(self) -> str:
        return (os.environ.get(self.url_variable) or self.default_url).rstrip("/")

    def _key_variable(self) -> str | None:
        return next((name for name in self.key_variables if os.environ.get(name)), None)

    def _how_to_log_in(self) -> str:
        variable = self.key_variables[0] if self.key_variables else self.url_variable
        return f"Set {variable} where ideamine is started."


class Anthropic(Api):
    """Anthropic's Messages API."""

    name = "The Anthropic API"
    key_variables = ("ANTHROPIC_API_KEY",)
    url_variable = "ANTHROPIC_BASE_URL"
    default_url = "https://api.anthropic.com"

    def _model_id(self, model: str) -> str:
        # The API has no aliases. These are what the Claude Code that we test with means by them.
        versions = {"haiku": "5-5", "sonnet": "5-6", "opus": "5-6", "fable": "5-2"}
        if model in versions:
            return f"claude-{model}-{versions[model]}"
        return model

    def _build_request(self, request: Request, model: str, key: str) -> _HttpRequest:
        body = {
            "model": model,
            "max_tokens": 16_000,  # This API requires a limit on the answer.
            "system": request.system,
            "messages": [request.anthropic_message],
        }
        if request.schema:
            body["output_config"] = {
                "format": {"type": "json_schema", "schema": strict_schema(request.schema)}
            }
        return "/v1/messages", {"x-api-key": key, "anthropic-version": "2023-06-01"}, body

    def _parse_answer(self, reply: Any) -> Answer:
        text = "".join(block["text"] for block in reply["content"] if block["type"] == "text")
        return Answer(text, Usage(reply["usage"]["input_tokens"], reply["usage"]["output_tokens"]))


class OpenAi(Api):
    """OpenAI's Chat Completions API, or any server that implements it."""

    name = "The OpenAI API"
    key_variables = ("OPENAI_API_KEY",)
    url_variable = "OPENAI_BASE_URL"
    default_url = "https://api.openai.com/v1"

    def _build_request(self, request: Request, model: str, key: str) -> _HttpRequest:
        content: object = request.prompt
        if request.jpegs:
            images = [
                {"type": "image_url", "image_url": {"url": f"data:{JPEG};base64,{data}"}}
                for data in request.encoded_jpegs
            ]
            content = [*images, {"type": "text", "text": request.prompt}]
        messages = _chat_messages(request, content=content)
        body: dict[str, Any] = {"model": model, "messages": messages}
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": strict_schema(request.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return "/chat/completions", {"Authorization": f"Bearer {key}"}, body

    def _parse_answer(self, reply: Any) -> Answer:
        tokens = reply.get("usage") or {}
        usage = Usage(tokens.get("prompt_tokens", 0), tokens.get("completion_tokens", 0))
        return Answer(reply["choices"][0]["message"]["content"] or "", usage)


class Google(Api):
    """Google's Gemini API."""

    name = "The Gemini API"
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    url_variable = "GOOGLE_GEMINI_BASE_URL"
    default_url = "https://generativelanguage.googleapis.com"

    def _build_request(self, request: Request, model: str, key: str) -> _HttpRequest:
        images = [
            {"inlineData": {"mimeType": JPEG, "data": data}} for data in request.encoded_jpegs
        ]
        body: dict[str, Any] = {
            "systemInstruction": {"parts": [{"text": request.system}]},
            "contents": [{"role": "user", "parts": [*images, {"text": request.prompt}]}],
        }
        if request.schema:
            as_json = {"responseMimeType": "application/json", "responseJsonSchema": request.schema}
            body["generationConfig"] = as_json
        path = f"/v1beta/models/{model.removeprefix('models/')}:generateContent"
        return path, {"x-goog-api-key": key}, body

    def _parse_answer(self, reply: Any) -> Answer:
        parts = reply["candidates"][0]["content"]["parts"]
        tokens = reply.get("usageMetadata", {})
        # Thinking is billed as output, but is no part of the answer.
        output_tokens = tokens.get("candidatesTokenCount", 0) + tokens.get("thoughtsTokenCount", 0)
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        return Answer(text, Usage(tokens.get("promptTokenCount", 0), output_tokens))


class Ollama(Api):
    """An Ollama server, which needs no key and costs nothing."""

    name = "Ollama"
    key_variables = ()
    url_variable = "OLLAMA_HOST"
    default_url = "127.0.0.1"

    def access(self) -> Access:
        """Says where the server is expected, without contacting it."""
        return Access(True, f"Needs no key. Expected at {addresses.redact_url(self._url())}.")

    def _url(self) -> str:
        # Ollama's own variable may lack the scheme and the port.
        address = super()._url()
        if "://" in address:
            return address
        if ":" in address:
            return f"http://{address}"
        return f"http://{address}:11434"

    def _build_request(self, request: Request, model: str, key: str) -> _HttpRequest:
        messages = _chat_messages(request, images=request.encoded_jpegs)
        body = {"model": model, "messages": messages, "stream": False}
        if request.schema:
            body["format"] = request.schema
        return "/api/chat", {}, body

    def _parse_answer(self, reply: Any) -> Answer:
        usage = Usage(reply.get("prompt_eval_count", 0), reply.get("eval_count", 0), cost=0.0)
        return Answer(reply["message"]["content"], usage)


async def _post(
    url: str, headers: dict[str, str], body: dict[str, Any], check: Callable[[], None]
) -> httpx.Response:
    """POSTs JSON, and calls `check` while it waits.

    It is asynchronous only so that a cancel can close the connection.
    """
    timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)  # `check` keeps the overall deadline.
    async with httpx.AsyncClient(timeout=timeout, verify=certificates.ssl_context()) as client:
        sending = asyncio.ensure_future(client.post(url, headers=headers, json=body))
        try:
            while not sending.done():
                check()
                await asyncio.wait([sending], timeout=_POLL_SECONDS)
        finally:
            sending.cancel()
            await asyncio.wait([sending])
        return sending.result()


def _error_text(response: httpx.Response) -> str:
    try:
        error = response.json()["error"]
        if isinstance(error, dict):
            return str(error["message"])
        return str(error)
    except (ValueError, LookupError, TypeError):
        return f"HTTP {response.status_code}"


def _chat_messages(request: Request, **user: object) -> list[dict[str, object]]:
    """Returns the system and the user message. `user` adds to or overrides the latter."""
    return [
        {"role": "system", "content": request.system},
        {"role": "user", "content": request.prompt, **user},
    ]

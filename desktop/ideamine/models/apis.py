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
    failure_for,
    strict,
)

_Post = tuple[str, dict[str, str], dict[str, Any]]
"""A path, headers and a body."""


class Api(ABC):
    name: str
    key_variables: tuple[str, ...]
    url_variable: str
    default_url: str

    @abstractmethod
    def _post_for(self, request: Request, model: str, key: str) -> _Post: ...

    @abstractmethod
    def _answer(self, reply: Any) -> Answer: ...

    def access(self) -> Access:
        if variable := self._key_variable():
            return Access(True, f"Uses {variable}.")
        return Access(False, f"No key. {self._how_to_log_in()}")

    def run(self, request: Request, model: str) -> Answer:
        variable = self._key_variable()
        if self.key_variables and not variable:
            raise ModelFailure(f"{self.name} has no key. {self._how_to_log_in()}", "not_logged_in")
        key = os.environ[variable].strip() if variable else ""
        path, headers, body = self._post_for(request, self._model_id(model), key)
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
            said = _error_in(response).replace(key, "…") if key else _error_in(response)
            status = 401 if "API key not valid" in said else response.status_code
            raise failure_for(status, self.name, said, login=self._how_to_log_in())
        try:
            return self._answer(response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            message = f"{self.name} sent a reply with no answer in it, so nothing changed."
            raise ModelFailure(message, "bad_output") from None

    def _model_id(self, model: str) -> str:
        if model in CLAUDE_ALIASES:
            raise ModelFailure(f"{self.name} has no model {model!r}. Choose one in the settings.")
        return model

    def _url(self) -> str:
        return (os.environ.get(self.url_variable) or self.default_url).rstrip("/")

    def _key_variable(self) -> str | None:
        return next((name for name in self.key_variables if os.environ.get(name)), None)

    def _how_to_log_in(self) -> str:
        variable = (*self.key_variables, self.url_variable)[0]
        return f"Set {variable} where ideamine is started."


async def _post(
    url: str, headers: dict[str, str], body: dict[str, Any], check: Callable[[], None]
) -> httpx.Response:
    """Asynchronous only so that a cancel can close the connection."""
    timeout = httpx.Timeout(None, connect=15)
    async with httpx.AsyncClient(timeout=timeout, verify=certificates.trusted()) as client:
        sending = asyncio.ensure_future(client.post(url, headers=headers, json=body))
        try:
            while not sending.done():
                check()
                await asyncio.wait([sending], timeout=0.1)
        finally:
            sending.cancel()
            await asyncio.wait([sending])
        return sending.result()


def _error_in(response: httpx.Response) -> str:
    try:
        error = response.json()["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        return f"HTTP {response.status_code}"


def _chat(request: Request, **user: object) -> list[dict[str, object]]:
    return [
        {"role": "system", "content": request.system},
        {"role": "user", "content": request.prompt, **user},
    ]


class Anthropic(Api):
    name = "The Anthropic API"
    key_variables = ("ANTHROPIC_API_KEY",)
    url_variable, default_url = "ANTHROPIC_BASE_URL", "https://api.anthropic.com"

    def _model_id(self, model: str) -> str:
        # The API has no aliases. These are what the Claude Code that we test with means by them.
        versions = {"haiku": "5-5", "sonnet": "5-6", "opus": "5-6", "fable": "5-2"}
        return f"claude-{model}-{versions[model]}" if model in versions else model

    def _post_for(self, request: Request, model: str, key: str) -> _Post:
        body = {"model": model, "max_tokens": 16_000, "system": request.system}
        body["messages"] = [request.anthropic_message]
        if request.schema:
            body["output_config"] = {
                "format": {"type": "json_schema", "schema": strict(request.schema)}
            }
        return "/v1/messages", {"x-api-key": key, "anthropic-version": "2023-06-01"}, body

    def _answer(self, reply: Any) -> Answer:
        text = "".join(block["text"] for block in reply["content"] if block["type"] == "text")
        return Answer(text, Usage(reply["usage"]["input_tokens"], reply["usage"]["output_tokens"]))


class OpenAi(Api):
    name = "The OpenAI API"
    key_variables = ("OPENAI_API_KEY",)
    url_variable, default_url = "OPENAI_BASE_URL", "https://api.openai.com/v1"

    def _post_for(self, request: Request, model: str, key: str) -> _Post:
        urls = ({"url": f"data:{JPEG};base64,{data}"} for data in request.encoded_jpegs)
        parts = [{"type": "image_url", "image_url": url} for url in urls]
        content = [*parts, {"type": "text", "text": request.prompt}] if parts else request.prompt
        body: dict[str, Any] = {"model": model, "messages": _chat(request, content=content)}
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": strict(request.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return "/chat/completions", {"Authorization": f"Bearer {key}"}, body

    def _answer(self, reply: Any) -> Answer:
        tokens = reply.get("usage") or {}
        usage = Usage(tokens.get("prompt_tokens", 0), tokens.get("completion_tokens", 0))
        return Answer(reply["choices"][0]["message"]["content"] or "", usage)


class Google(Api):
    name = "The Gemini API"
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    url_variable = "GOOGLE_GEMINI_BASE_URL"
    default_url = "https://generativelanguage.googleapis.com"

    def _post_for(self, request: Request, model: str, key: str) -> _Post:
        images = [{"inlineData": {"mimeType": JPEG, "data": d}} for d in request.encoded_jpegs]
        body: dict[str, Any] = {
            "systemInstruction": {"parts": [{"text": request.system}]},
            "contents": [{"role": "user", "parts": [*images, {"text": request.prompt}]}],
        }
        if request.schema:
            as_json = {"responseMimeType": "application/json", "responseJsonSchema": request.schema}
            body["generationConfig"] = as_json
        path = f"/v1beta/models/{model.removeprefix('models/')}:generateContent"
        return path, {"x-goog-api-key": key}, body

    def _answer(self, reply: Any) -> Answer:
        parts, tokens = reply["candidates"][0]["content"]["parts"], reply.get("usageMetadata", {})
        written = tokens.get("candidatesTokenCount", 0) + tokens.get("thoughtsTokenCount", 0)
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        return Answer(text, Usage(tokens.get("promptTokenCount", 0), written))


class Ollama(Api):
    name = "Ollama"
    key_variables = ()
    url_variable, default_url = "OLLAMA_HOST", "127.0.0.1"

    def access(self) -> Access:
        return Access(True, f"Needs no key. Expected at {addresses.shown(self._url())}.")

    def _url(self) -> str:
        # Ollama's own variable may lack the scheme and the port.
        if "://" in (given := super()._url()):
            return given
        return f"http://{given}" if ":" in given else f"http://{given}:11434"

    def _post_for(self, request: Request, model: str, key: str) -> _Post:
        messages = _chat(request, images=request.encoded_jpegs)
        body = {"model": model, "messages": messages, "stream": False}
        return "/api/chat", {}, {**body, "format": request.schema} if request.schema else body

    def _answer(self, reply: Any) -> Answer:
        usage = Usage(reply.get("prompt_eval_count", 0), reply.get("eval_count", 0), cost=0.0)
        return Answer(reply["message"]["content"], usage)

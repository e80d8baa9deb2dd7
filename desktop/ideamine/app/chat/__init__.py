"""The context that is injected into a chat. Read the modules in this order:

1. `hooks`: what happens as a chat starts, at each prompt, before a tool runs, and as it ends.
2. `cues`: which lines are worth injecting, the most important first.
3. `injection`: which of them fit and are new, how they are fenced, and what the user sees.
4. `waiting_ideas`: the one line that only the user sees, about an idea near their prompt.
5. `on_request`: context that a chat asks for, where no hook adds it.
"""

"""Chat messages and model responses, in the shapes that the common APIs give them."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from reviewer.model.transcripts import Call, Turn
from reviewer.readers.values import Record, as_text, dig

_CALL_PARTS = ("tool_use", "function_call")
_RESULT_PARTS = ("tool_result", "function_call_output")


def is_conversation(value: Any) -> bool:
    kinds = ("message", "reasoning", *_CALL_PARTS, *_RESULT_PARTS)
    if not value or not isinstance(value, list):
        return False
    return all(isinstance(m, dict) and ("role" in m or m.get("type") in kinds) for m in value)


def as_turns(messages: Any) -> list[Turn]:
    """Read OpenAI chat or Responses messages, Anthropic's, Inspect's or our own turns."""
    tools: dict[str, str] = {}
    turns = (
        turn
        for message in (messages if isinstance(messages, list) else ())
        if isinstance(message, dict)
        for turn in _turns(message, tools)
    )
    return [turn for turn in turns if turn["text"] or "calls" in turn or turn["role"] == "tool"]


def _turns(message: Record, tools: dict[str, str]) -> Iterator[Turn]:
    """`tools` gathers the name behind each call's id, since a result may give only the id."""
    content = message.get("content")
    parts = [p for p in content if isinstance(p, dict)] if isinstance(content, list) else []
    listed = message.get("tool_calls") or message.get("calls")
    made = [c for c in listed if isinstance(c, dict)] if isinstance(listed, list) else []
    calls = []
    for part in (*made, *(p for p in (message, *parts) if p.get("type") in _CALL_PARTS)):
        calls.append(as_call(part))
        tools[str(part.get("call_id") or part.get("id"))] = calls[-1]["name"]
    results = [p for p in (message, *parts) if p.get("type") in _RESULT_PARTS]
    for result in [message] if message.get("role") == "tool" else results:
        yield _result(result, tools)
    if message.get("role") != "tool":
        text = content_text(content or message.get("summary") or message.get("text"))
        turn = Turn(role=str(message.get("role") or "assistant"), text=text)
        yield {**turn, "calls": calls} if calls else turn


def _result(result: Record, tools: dict[str, str]) -> Turn:
    call_id = next(
        filter(None, map(result.get, ("tool_call_id", "tool_use_id", "call_id", "id"))), ""
    )
    name = (
        result.get("name")
        or result.get("tool")
        or result.get("function")
        or tools.get(str(call_id))
    )
    text = content_text(result.get("content") or result.get("output") or result.get("text"))
    if error := dig(result, "error.message"):
        text = f"Error: {error}\n{text}".rstrip()
    return Turn(role="tool", text=text, tool=str(name)) if name else Turn(role="tool", text=text)


def as_call(call: Record) -> Call:
    inner = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = next((inner[key] for key in ("arguments", "input", "kwargs") if key in inner), None)
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    name = inner.get("name") or inner.get("function") or inner.get("function_name")
    return Call(name=str(name), arguments=arguments)


def content_text(content: Any) -> str:
    """Read a message's content: a string, or a list of typed parts."""
    if not isinstance(content, list):
        return as_text(content)
    return "\n".join(filter(None, map(_part_text, content)))


def _part_text(part: Any) -> str:
    if not isinstance(part, dict):
        return as_text(part)
    kind = part.get("type")
    if kind in (*_CALL_PARTS, *_RESULT_PARTS):
        return ""
    if thought := part.get("thinking") or (not part.get("redacted") and part.get("reasoning")):
        return f"[reasoning] {as_text(thought)}"
    return as_text(part["text"]) if "text" in part else f"[{kind}]" if kind else as_text(part)


def prompt_text(prompt: Any) -> str:
    """Read a prompt that is a text or some messages."""
    if isinstance(prompt, str):
        return prompt
    if not is_conversation(prompt):
        return as_text(prompt)
    turns = as_turns(prompt)
    if len(turns) == 1:
        return turns[0]["text"]
    return "\n\n".join(f"[{turn['role']}]\n{turn['text']}" for turn in turns)


def as_work(value: Any) -> tuple[str, list[Turn]]:
    """Read what a model made as an output, or as a transcript if it is more than one reply."""
    if isinstance(value, str):
        return value, []
    if isinstance(value, dict):
        if isinstance(text := dig(value, "choices.0.text"), str):
            return text, []
        messages = [[dig(value, "choices.0.message")], value.get("output"), [value]]
        value = next(filter(is_conversation, [*messages, value.get("messages")]), value)
    if not is_conversation(value):
        return (as_files(value) if _is_files(value) else as_text(value)), []
    turns = as_turns(value)
    is_one_reply = len(turns) == 1 and "calls" not in turns[0]
    return (turns[0]["text"], []) if is_one_reply else ("", turns)


def _is_files(value: Any) -> bool:
    if not value or not isinstance(value, dict):
        return False
    return all(re.search(r"\S\.\w+$", k) and isinstance(v, str) for k, v in value.items())


def as_files(files: Mapping[str, str]) -> str:
    """Join several files into one output, which the app shows and compares file by file."""
    return "\n".join(f"==> {path} <==\n{files[path].rstrip()}\n" for path in sorted(files))

"""OpenTelemetry spans for runs, requests and tools, in the GenAI conventions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from roundel import __version__
from roundel.base.extras import needs_extra
from roundel.base.messages import Message, Reply, ToolResult, Usage
from roundel.base.text import clean, to_json
from roundel.harness.hooks import Hook
from roundel.harness.run import Run
from roundel.harness.schema import arguments_of
from roundel.models.model import Model, Request
from roundel.result import Call, Result

if TYPE_CHECKING:
    from opentelemetry.trace import Span, TracerProvider

# The conventions' names for the vendors whose names differ from ours.
PROVIDERS = {
    "openai-chat": "openai",
    "bedrock": "aws.bedrock",
    "azure": "azure.ai.openai",
    "azure-chat": "azure.ai.openai",
    "gemini": "gcp.gemini",
    "vertex": "gcp.vertex_ai",
    "mistral": "mistral_ai",
    "xai": "x_ai",
}
FINISHES = {"done": "stop", "truncated": "length", "refused": "content_filter"}


class Tracing(Hook):
    """Traces a run and its sub-agents. An agent without this hook does no tracing work at all.

    Args:
        provider: Where spans go. The global tracer provider by default.
        content: Also record prompts, replies, arguments and results.
    """

    inherited = True

    def __init__(self, provider: "TracerProvider | None" = None, *, content: bool = False) -> None:
        with needs_extra("otel"):
            from opentelemetry import context, trace

        self.trace = trace
        self.context = context
        self.tracer, self.content = self.trace.get_tracer("roundel", __version__, provider), content

    def on_start(self, run: Run) -> None:
        facts = {"gen_ai.agent.name": run.agent.name, "gen_ai.conversation.id": run.session, **_model(run.model.name)}
        outer, span = self.context.get_current(), self.begin("invoke_agent", run.agent.name, facts)
        inner = self.trace.set_span_in_context(span)
        calls: dict[str, Span] = {}
        run.state[self], run.model = (span, inner, calls), TracedModel(run.model, self, inner)

        def end() -> None:
            self.context.attach(outer)
            for waiting in calls.values():  # a span that never ends is never sent, and those below it are orphaned
                self.end(waiting, run.error)
            span.set_attributes(_tokens(run.usage))
            self.end(span, run.error)

        self.context.attach(inner)
        run.cleanups.append(end)

    def before_tool(self, call: Call, run: Run) -> None:
        # Whatever the tool traces, a sub-agent included, falls under its span.
        span = run.state[self][2][call.id] = self._tool_span(call, run)
        self.context.attach(self.trace.set_span_in_context(span))

    def after_tool(self, call: Call, run: Run) -> None:
        if self not in run.state:  # an earlier hook stopped the run at its start
            return
        _, inner, calls = run.state[self]
        span = calls.pop(call.id, None) or self._tool_span(call, run)
        self.context.attach(inner)
        if self.content:
            span.set_attributes(
                {"gen_ai.tool.call.arguments": to_json(call.arguments), "gen_ai.tool.call.result": call.result}
            )
        self.end(span, "tool_error" if call.is_error else None)

    def on_end(self, result: Result, run: Run) -> None:
        if self in run.state:
            run.state[self][0].set_attributes({"roundel.stop": result.stop.value, "roundel.rounds": result.rounds})

    def _tool_span(self, call: Call, run: Run) -> "Span":
        name = call.name if call.name in run.tools else "unknown"  # a made-up name is the model's text
        facts = {"gen_ai.tool.name": name, "gen_ai.tool.call.id": call.id, "gen_ai.tool.type": "function"}
        return self.begin("execute_tool", name, facts, context=run.state[self][1])

    def begin(self, operation: str, target: str, facts: dict[str, Any], **options: Any) -> "Span":
        span: Span = self.tracer.start_span(
            f"{operation} {target}", attributes={"gen_ai.operation.name": operation, **facts}, **options
        )
        return span

    def end(self, span: "Span", error: BaseException | str | None) -> None:
        if error:
            span.set_attribute(
                "error.type", error if isinstance(error, str) else getattr(error, "kind", type(error).__name__)
            )
            # An error's text may quote the conversation.
            span.set_status(self.trace.StatusCode.ERROR, clean(str(error)) if self.content else None)
        span.end()


class TracedModel:
    def __init__(self, model: Model, tracing: Tracing, parent: Any) -> None:
        self._model, self._tracing, self._parent, self.name = model, tracing, parent, model.name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    async def reply(self, request: Request) -> Reply:
        tracing = self._tracing
        facts = {**_model(self.name), "gen_ai.conversation.id": request.session, "roundel.purpose": request.purpose}
        span = tracing.begin(
            "chat", facts["gen_ai.request.model"], facts, context=self._parent, kind=tracing.trace.SpanKind.CLIENT
        )
        if tracing.content:
            span.set_attribute("gen_ai.system_instructions", to_json([{"type": "text", "content": request.system}]))
            span.set_attribute("gen_ai.input.messages", _content(request.messages))
        try:
            reply = await self._model.reply(request)
        except BaseException as error:
            tracing.end(span, error)
            raise
        span.set_attributes({**_tokens(reply.usage), "gen_ai.response.finish_reasons": [_finish(reply)]})
        span.set_attribute("gen_ai.response.model", _model(reply.model or self.name)["gen_ai.request.model"])
        if tracing.content:
            span.set_attribute("gen_ai.output.messages", _content([reply]))
        tracing.end(span, None)
        return reply


def _model(name: str) -> dict[str, str]:
    vendor, _, model = name.partition(":")
    return {"gen_ai.provider.name": PROVIDERS.get(vendor, vendor), "gen_ai.request.model": model or vendor}


def _tokens(usage: Usage) -> dict[str, int]:
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
        "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens,
    }


def _finish(reply: Reply) -> str:
    return "tool_call" if reply.calls and reply.finish == "done" else FINISHES.get(reply.finish, reply.finish)


def _content(messages: Sequence[Message]) -> str:
    encoded = []
    for message in messages:
        parts: list[dict[str, Any]] = [{"type": "text", "content": message.text}] * bool(message.text)
        more = {}
        if isinstance(message, ToolResult):
            parts = [{"type": "tool_call_response", "id": message.call_id, "response": message.text}]
        elif isinstance(message, Reply):
            parts += [
                {"type": "tool_call", "id": c.id, "name": c.name, "arguments": arguments_of(c)} for c in message.calls
            ]
            more = {"finish_reason": _finish(message)}
        encoded.append({"role": message.role, "parts": parts, **more})
    return to_json(encoded)

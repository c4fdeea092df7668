"""The tools with which an agent makes schedules, for the chat that it is in."""

from roundel.base.errors import ToolError, UsageError
from roundel.base.text import clip
from roundel.gateway.config import JobEntry
from roundel.gateway.message import Message
from roundel.gateway.schedule.schedule import Job, Schedule
from roundel.gateway.times import seconds_of
from roundel.harness.context import Context
from roundel.harness.tool import Tool

MAX_JOBS, MIN_SECONDS = 50, 60


class Reminders:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self.tools: list[Tool] = [
            Tool(self.schedule, idempotent=True),
            Tool(self.list_schedules, idempotent=True),
            Tool(self.cancel_schedule, idempotent=True),
        ]

    def _own(self, message: Message) -> list[Job]:
        """A person's own chats share their jobs. A group sees only the group's."""
        jobs = self._schedule.jobs("state != 'done' AND (person = ? OR ?)", message.person, message.shared)
        return [job for job in jobs if job.plan.message.memory == message.memory and not job.plan.entry]

    async def schedule(
        self,
        context: Context[Message],
        text: str,
        at: str = "",
        every: str = "",
        cron: str = "",
        timezone: str = "",
        task: bool = False,
    ) -> str:
        """Set a reminder or a recurring task for this chat. Give one of at, every and cron.

        Args:
            text: The reminder to send, or the task to do.
            at: Once, as "in 20m", "09:30", "tomorrow 09:30" or "2027-03-14 09:30".
            every: Again and again, as "2h".
            cron: Five fields, as "30 9 * * 1-5".
            timezone: As Europe/Zurich. Empty for the usual one.
            task: True to do the task then and send its result, in place of the text.
        """
        name = context.idempotency_key[:8]
        try:
            entry = JobEntry(at, every, cron, timezone, text * task, text * (not task), context.deps.agent)
            if every and seconds_of(every) < MIN_SECONDS:
                raise UsageError("The shortest interval is 1m.")
            if (
                len(self._schedule.jobs("state != 'done' AND person = ?", context.deps.person)) >= MAX_JOBS
                or len(text) > 4000
            ):
                raise UsageError(
                    f"A person can have {MAX_JOBS} schedules, of up to 4,000 characters. Cancel one first."
                )
            return f"Scheduled. {_line(self._schedule.add(name, self._schedule.plan(entry, context.deps)))}"
        except UsageError as error:
            raise ToolError(str(error)) from None

    async def list_schedules(self, context: Context[Message]) -> str:
        """List the reminders and recurring tasks."""
        return "\n".join(map(_line, self._own(context.deps))) or "There are none."

    async def cancel_schedule(self, context: Context[Message], id: str) -> str:
        """Cancel a reminder or a recurring task, by its id."""
        if id not in [job.name for job in self._own(context.deps)]:
            raise ToolError("There is no such schedule. Find its id with list_schedules.")
        self._schedule.remove(id)
        return "Cancelled."


def _line(job: Job) -> str:
    return f"id {job.name}, {job.plan.when}, next {job.next}: {clip(job.plan.message.text, 200)}"

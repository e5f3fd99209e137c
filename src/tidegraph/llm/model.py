"""The one way to call a model: stored replies first, then ceilings and rate limits, then the server."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from string import Template
from typing import Any
from uuid import UUID, uuid4

import structlog

from tidegraph.llm import cutting, prices
from tidegraph.llm.chunks import Listener
from tidegraph.llm.faults import ContextOverflow, Forbidden, Throttled, Unanswered, about_limit
from tidegraph.llm.metering import Meter
from tidegraph.llm.prompts import Call, Prompt, Reply
from tidegraph.llm.replies import Misshapen, Unusable, parse_reply, whole_text
from tidegraph.llm.requests import PROBE, Completion, ModelRequest
from tidegraph.llm.schemas import with_schema
from tidegraph.llm.server import DialectLearned, ModelServer
from tidegraph.schema.common import Usage
from tidegraph.schema.errors import BudgetReached, ItemFailed, Passing, TidegraphError
from tidegraph.schema.jobs import Job
from tidegraph.store.database import Pool
from tidegraph.store.runs import model_batches, model_calls, usage
from tidegraph.store.runs.model_calls import Reservation

LEASE = timedelta(seconds=12)
TRIES = 3
# From this attempt of a step on, a request that still fails is tested for being at fault itself.
_SUSPECT_FROM_ATTEMPT = 4
# Index jobs leave the rest of each rate limit to questions.
_BULK_SHARE = 0.9
_LEAST_THINKING = 1000
_WARMING = 0.4
_PAUSES = {"twin": 0.1, "held": 0.1, "rate": 1.0}

log = structlog.get_logger()


@dataclass(frozen=True)
class ChatModel:
    """The configured models, as one step of one job may use them."""

    server: ModelServer
    pool: Pool
    job: Job
    bulk: bool = False
    attempt: int = 1
    stopping: Callable[[], bool] = lambda: False
    """Whether the worker is shutting down, after which a new call might be paid for and never stored."""

    def name(self, prompt: Prompt[Any]) -> str:
        return self.server.settings.model_for(prompt.tier) or ""

    async def ask(self, call: Call[Reply]) -> Reply:
        """Return a valid reply, paying only if none is stored.

        Raises Passing if waiting may help, ItemFailed if this request fails while others can succeed, and
        BudgetReached, QuotaExhausted or Misconfigured if no further call should be made.
        """
        if self.job.dry_run:
            raise TidegraphError(f"The step {call.prompt.name} tried to call a model in a dry run.")
        slots = self.server.bulk_slots if self.bulk else self.server.question_slots
        async with slots.admitting:
            strikes = 0
            while True:
                try:
                    return await self._ask(call)
                except Forbidden as error:
                    await self._probe(call.prompt)
                    raise ItemFailed(f"The provider refuses this text, and takes others. {error.said}") from error
                except Passing as error:
                    if self.attempt < _SUSPECT_FROM_ATTEMPT or isinstance(error, Throttled):
                        raise
                    if (strikes := strikes + 1) > TRIES:
                        raise ItemFailed(f"This request keeps failing while others succeed. {error}") from error
                    await self._probe(call.prompt)

    async def ask_or_estimate(self, call: Call[Reply]) -> Reply | None:
        """Ask; in a dry run, return the stored reply, or add the call to the estimate and return None."""
        if not self.job.dry_run:
            return await self.ask(call)
        return None if await self.estimate([call]) else await self.stored(call)

    async def stored(self, call: Call[Reply]) -> Reply | None:
        """Return the reply if it has been paid for. A dry run can follow these to the prompts that come next."""
        text = await model_calls.stored_reply(self.pool, self.job.collection, self._request(call).hash())
        with suppress(Unusable):
            return None if text is None else parse_reply(call, text)
        return None

    async def paid(self, calls: Iterable[Call[Any]]) -> list[bool]:
        """Tell for each call whether its reply is stored."""
        keys = await asyncio.to_thread(lambda: [self._request(call).hash() for call in calls])
        stored = await model_calls.stored_among(self.pool, self.job.collection, keys)
        return [key in stored for key in keys]

    async def estimate(self, calls: Iterable[Call[Any]], *, batch: bool = False) -> int:
        """Add the calls that have no stored reply to this dry run's usage, and return how many they are."""
        requests = await self._unpaid(calls)
        meter = Meter(self.server, batch)
        expected = await asyncio.to_thread(lambda: {key.hex(): meter.expected(it) for key, it in requests.items()})
        await usage.add_estimates(self.pool, self.job, expected)
        return len(requests)

    async def estimate_unseen(
        self, prompt: Prompt[Any], *, calls: int, input_tokens: int, key: str = "", batch: bool = False
    ) -> None:
        """Add calls whose sections, `input_tokens` in all, depend on replies. A repeated `key` counts once."""
        meter = Meter(self.server, batch)
        blanks = dict.fromkeys(Template(prompt.instructions).get_identifiers(), "")
        request = self._request(prompt.call({"section": " "}, check=None, **blanks))
        if calls:
            estimate = meter.expected_of_many(request, calls, input_tokens)
            await usage.add_estimates(self.pool, self.job, {f"{prompt.name}:{key}": estimate})

    async def queue(self, calls: Iterable[Call[Any]]) -> int:
        """Leave the calls that have no stored reply for `send_batches`, and return how many they are."""
        requests = await self._unpaid(calls)
        await model_batches.enqueue(self.pool, self.job, {key: it.model_dump() for key, it in requests.items()})
        return len(requests)

    def _request(self, call: Call[Any]) -> ModelRequest:
        model = self.name(call.prompt)
        return ModelRequest.of(call, model, self.server.settings, thinks=self.server.dialect(model).thinks)

    async def _unpaid(self, calls: Iterable[Call[Any]]) -> dict[bytes, ModelRequest]:
        requests = await asyncio.to_thread(lambda: {it.hash(): it for it in map(self._request, calls)})
        stored = await model_calls.stored_among(self.pool, self.job.collection, list(requests))
        return {key: request for key, request in requests.items() if key not in stored}

    async def _ask(self, call: Call[Reply]) -> Reply:
        key, longest, problems = self._request(call).hash(), self.server.settings.max_reply_tokens, list[Unusable]()
        while True:
            first = self._request(call)  # Anew, since the last try may have shown that the model thinks.
            request = _asked_again(first, problems).within(longest) if problems else first.within(longest)
            reservation = Meter(self.server).reservation(self.job, request, key)
            # Before any wait, in which the dialect that the reservation counted by may change.
            ours = Meter(self.server).message_tokens(request, reservation.expected)
            try:
                stored = await self._admit(reservation)
            except BudgetReached:  # The room that we add for thinking must not rule out a call under a low ceiling.
                if (spare := request.thinking_tokens // 2) < _LEAST_THINKING:
                    raise
                longest = request.max_reply_tokens - spare
                continue
            if stored is not None:
                with suppress(Unusable):
                    return parse_reply(call, stored)
                # It came through the Batch API, or an earlier release checked it less strictly.
                await model_calls.forget_reply(self.pool, self.job.collection, key, stored)
                continue
            try:
                return await self._exchange(reservation, request, call, ours)
            except DialectLearned:
                continue
            except ItemFailed as error:
                # The room that we add must not cost a request that the model has room for.
                if not (about_limit(error) and request.max_reply_tokens > call.prompt.max_reply_tokens):
                    raise
                spare = (request.max_reply_tokens - call.prompt.max_reply_tokens) // 2
                longest = call.prompt.max_reply_tokens + (spare if spare >= _LEAST_THINKING else 0)
            except Unusable as problem:
                log.warning("unusable model reply", step=request.step, problem=str(problem))
                if isinstance(problem, Misshapen):
                    self.server.learn(request.model, enforces=False)
                problems.append(problem)
                if len(problems) == TRIES:
                    raise ItemFailed(f"{request.model} was asked {TRIES} times; its last reply {problem}.") from problem

    async def _probe(self, prompt: Prompt[Any]) -> None:
        """Raise unless the server answers a trivial request, which tells an outage or a bad key from a bad request."""
        await self._try(trivial_request(self.name(prompt)))

    async def _try(self, request: ModelRequest) -> Completion | None:
        """Send a request whose reply is not kept. Return None if the server turns it down."""
        while True:
            reservation = Meter(self.server).reservation(self.job, request, uuid4().bytes)
            await self._admit(reservation)
            try:
                async with self._sent(reservation, request) as (completion, used):
                    await model_calls.settle(self.pool, reservation.call_id, "answered", used)
                    return completion
            except DialectLearned:
                continue
            except ItemFailed:
                return None

    async def _admit(self, call: Reservation) -> str | None:
        """Wait until the call may be sent. If its reply is stored, or turns up meanwhile, return that."""
        settings, share = self.server.settings, _BULK_SHARE if self.bulk else 1
        requests, tokens = (
            n and max(int(n * share), 1) for n in (settings.requests_per_minute, settings.tokens_per_minute)
        )
        if settings.tokens_per_minute and call.expected.prompt_tokens > settings.tokens_per_minute:
            raise ContextOverflow(f"A prompt of {call.expected.prompt_tokens:,} is over TIDEGRAPH_TOKENS_PER_MINUTE.")
        while True:
            verdict, stored = await model_calls.admit(self.pool, call, LEASE, requests, tokens, bulk=self.bulk)
            if verdict in ("admitted", "stored"):
                return stored if verdict == "stored" else None
            if verdict not in _PAUSES:
                raise BudgetReached(
                    f"The next model call could pass {verdict} ({getattr(self.job, verdict):,}). "
                    "Run again with a higher ceiling: what was paid for is kept."
                )
            self._unless_stopping()
            await asyncio.sleep(_PAUSES[verdict])

    def _unless_stopping(self) -> None:
        if self.stopping():
            raise Throttled("The worker is stopping.")

    async def _exchange(self, reservation: Reservation, request: ModelRequest, call: Call[Reply], ours: int) -> Reply:
        """Send an admitted request, and store its reply if that is valid and the server read the whole prompt."""
        counts = self.server.counts[request.model]
        async with self._sent(reservation, request, call.listener) as (completion, used):
            # A hosted provider refuses a prompt that is too long, and would bill the check.
            if not counts.doubts(completion, ours) or prices.provider_of(self.server.settings):
                return await self._keep(reservation, call, completion, used)
            # Settled for now, or the check could wait for ever for the slot and the budget that this call holds.
            await model_calls.settle(self.pool, reservation.call_id, "unusable", used)
        longer = await self._try(cutting.lengthened(request))
        if longer and longer.prompt_tokens == completion.prompt_tokens:
            log.warning("the server cut a prompt", step=request.step, read=completion.prompt_tokens, sent=ours)
            raise cutting.prompt_cut(request.model, completion)
        counts.proved_whole(completion, ours)
        return await self._keep(reservation, call, completion, used)

    async def _keep(self, reservation: Reservation, call: Call[Reply], completion: Completion, used: Usage) -> Reply:
        try:
            text = whole_text(completion)
            reply = parse_reply(call, text)
        except Unusable:
            await model_calls.settle(self.pool, reservation.call_id, "unusable", used)
            raise
        standing = await asyncio.shield(model_calls.settle(self.pool, reservation.call_id, "answered", used, text))
        return reply if standing == text else parse_reply(call, standing)

    @asynccontextmanager
    async def _sent(
        self, reservation: Reservation, request: ModelRequest, listener: Listener | None = None
    ) -> AsyncIterator[tuple[Completion, Usage]]:
        """Yield the reply to an admitted request, for the caller to settle. A call that gets none is settled here."""
        slots = self.server.bulk_slots if self.bulk else self.server.question_slots
        call_id, billable = reservation.call_id, False
        try:
            # The slot is held until the reply is stored, so a crash repeats no more calls than there are slots.
            async with self._leased(call_id), slots.sending:
                self._unless_stopping()
                billable = True
                completion = await self.server.complete(request, listener)
                yield completion, Meter(self.server).used(reservation.model, reservation.expected, completion)
        except (TidegraphError, DialectLearned, asyncio.CancelledError) as error:
            if billable and isinstance(error, Unanswered | asyncio.CancelledError):
                await model_calls.renew(self.pool, call_id, timedelta(0))
            else:
                await model_calls.settle(self.pool, call_id, "refused", Usage())
            raise

    @asynccontextmanager
    async def _leased(self, call_id: UUID) -> AsyncIterator[None]:
        async def keep_renewing() -> None:
            while True:
                await asyncio.sleep(LEASE.total_seconds() / 4)
                # The database may be back before the lease runs out, and the call is worth finishing either way.
                with suppress(Exception):
                    await model_calls.renew(self.pool, call_id, LEASE)

        renewing = asyncio.create_task(keep_renewing())
        try:
            yield
        finally:
            renewing.cancel()


def trivial_request(model: str) -> ModelRequest:
    return ModelRequest(
        model=model,
        step=PROBE,
        system="Reply with one word.",
        user="Ready?",
        reply_schema=None,
        max_reply_tokens=16,
        typical_reply_tokens=2,
    )


def _asked_again(request: ModelRequest, problems: Sequence[Unusable]) -> ModelRequest:
    """Say what was wrong, and spell the schema out."""
    system = f"{request.system}\nTry {len(problems) + 1}: your last reply {problems[-1]}. Keep it short and whole."
    more_thinking = request.thinking_tokens if problems[-1].cut else 0
    # Text keeps its limit, which is a promise about the answer's length.
    more = request.max_reply_tokens if request.reply_schema and problems[-1].cut else more_thinking
    return request.model_copy(
        update={
            "system": with_schema(system, request.reply_schema) if request.reply_schema else system,
            "max_reply_tokens": request.max_reply_tokens + more,
            "thinking_tokens": request.thinking_tokens + more_thinking,
            # At temperature 0 a model that has fallen into a loop falls into it again.
            "temperature": _WARMING * len(problems),
        }
    )

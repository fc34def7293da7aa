"""The routes for whoever runs the service. All need an admin key."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from speakerver.engine import keys
from speakerver.results import AuditEvent, Policy, Upgrade
from speakerver.server import queries
from speakerver.server.service import Service
from speakerver.store.keys import Scope
from speakerver.util import clock

Plain = Annotated[queries.Attributed, Query()]


class Audit(queries.Attributed):
    speaker: str | None = None
    since: str | None = Field(None, description="Such as 2027-01-31 or 2027-01-31T14:30, in UTC.")
    after: int = Field(0, ge=0, le=2**62, description="The id of the last event of the page before.")
    limit: int = Field(1000, ge=1, le=100_000)


class PolicyChange(queries.Attributed):
    retention_days: int | None = Field(None, description="0 keeps voiceprints for ever.")
    audit_days: int | None = None
    watchlist_far: float | None = None


class NewKey(queries.Attributed):
    scope: Scope


@dataclass
class Events:
    events: list[AuditEvent]


def add(router: APIRouter, service: Service) -> None:
    @router.get("/audit")
    async def audit(request: Request, query: Annotated[Audit, Query()]) -> Events:
        """Give the audit trail, oldest first."""
        return Events(await run_in_threadpool((await service.acting(request, query, "admin")).audit, **query.options()))

    @router.get("/policy")
    async def policy(request: Request, query: Plain) -> Policy:
        """Give the retention periods and the watchlist's rate."""
        return await run_in_threadpool((await service.acting(request, query, "admin")).policy)

    @router.put("/policy")
    async def change_policy(request: Request, query: Annotated[PolicyChange, Query()]) -> Policy:
        """Change the settings that are given."""
        return await run_in_threadpool((await service.acting(request, query, "admin")).policy, **query.options())

    @router.post("/purge")
    async def purge(request: Request, query: Plain) -> dict[str, list[str]]:
        """Erase now what the server would within the hour."""
        return {"purged": await run_in_threadpool((await service.acting(request, query, "admin")).purge)}

    @router.post("/upgrade")
    async def upgrade(request: Request, query: Plain) -> Upgrade:
        """Start moving the store to the server's pack for new stores, or tell how far it has come."""
        return await run_in_threadpool((await service.acting(request, query, "admin")).upgrade)

    @router.post("/unlock")
    async def unlock_searches(request: Request, query: Plain) -> dict[str, None]:
        """Clear the counts of failed searches."""
        await run_in_threadpool((await service.acting(request, query, "admin")).unlock)
        return {"unlocked": None}

    @router.get("/keys")
    async def list_keys(request: Request, query: Plain) -> dict[str, list[dict[str, str]]]:
        """List the keys' labels and scopes."""
        found = await run_in_threadpool(keys.all_keys, (await service.acting(request, query, "admin")).context)
        return {
            "keys": [{"label": k.label, "scope": k.scope, "created_at": clock.as_text(k.created_at)} for k in found]
        }

    @router.put("/keys/{label:path}")
    async def create_key(label: str, request: Request, query: Annotated[NewKey, Query()]) -> dict[str, str]:
        """Make a key. It is shown only this once."""
        key = await run_in_threadpool(
            keys.create, (await service.acting(request, query, "admin")).context, label, query.scope
        )
        return {"key": key, "label": label, "scope": query.scope}

    @router.delete("/keys/{label:path}")
    async def revoke_key(label: str, request: Request, query: Plain) -> dict[str, str]:
        """Stop a key from working, on every server at once."""
        await run_in_threadpool(keys.revoke, (await service.acting(request, query, "admin")).context, label)
        return {"revoked": label}

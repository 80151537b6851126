"""The scoring service: the command line's predictions and explanations, over HTTP."""

import json
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from importlib.resources import files
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from narrative.explain.verdicts import check_explainable
from narrative.jobs.reading import options_for
from narrative.model.loading import load
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.runtime.errors import InputError
from narrative.web import server
from narrative.web.security import hash_token, protect, styles_in, token_matches
from narrative.web.service_card import describe, home_page
from narrative.web.service_reading import read_rows
from narrative.web.service_schemas import (
    MAX_BODY,
    ExplainRequest,
    Explanations,
    Invalid,
    Predictions,
    PredictRequest,
)
from narrative.web.service_worker import ExplanationWorker

SHORTEST_TOKEN = 20
MAX_WAITING = 8  # requests for explanations; more would use up the threads that predictions need
_MOST_PROBLEMS = 20
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The body cannot be decoded."},
    413: {"description": f"The body is over {MAX_BODY:,} bytes."},
    422: {"description": "A field is wrong.", "model": Invalid},
}


def serve(address: server.Address, token: str | None = None, **choice: Any) -> None:
    """Load the model that `choice` names, as `load` would, and serve it until interrupted."""
    if token is not None and not (len(token) >= SHORTEST_TOKEN and token.isascii()):
        raise InputError(
            f"NARRATIVE_TOKEN needs {SHORTEST_TOKEN} or more ASCII characters. Make one with: "
            'python -c "import secrets; print(secrets.token_urlsafe())"'
        )
    address.check(token is not None)
    model = load(**choice)
    if not model.scores_deaths:
        check_explainable(model)
    if model.vocabulary:  # so that the first request does not pay for loading the learners
        model.predict(["fever and coughh"])
    server.run(create_app(model, token, address.names), address, authenticated=token is not None)


def create_app(model: Model, token: str | None = None, names: Sequence[str] = ()) -> FastAPI:
    """With `token`, the routes that use the model ask for it as a bearer token."""
    worker, waiting = ExplanationWorker(model), threading.BoundedSemaphore(MAX_WAITING)
    card, reading = describe(model), options_for(model, {})

    def read(request: PredictRequest | ExplainRequest) -> Records:
        rows = [death.model_dump(exclude_unset=True) for death in request.records]
        return read_rows(rows, request.form, **reading)

    routes = APIRouter(
        dependencies=[Depends(_token_check(token))] if token else [],
        responses={401: {"description": "The token is missing or wrong."}} if token else {},
    )

    @routes.post("/predict", response_model=Predictions, responses=_REFUSALS)
    def predict(request: PredictRequest) -> Response:
        """The cause of each death, in order."""
        table = model.predict(read(request), request.prior, request.probabilities)
        return _json(f'{{"predictions":{table.to_json(orient="records")}}}')

    @routes.post("/explain", responses=_REFUSALS | {429: {"description": "Too many are waiting."}})
    def explain(request: ExplainRequest) -> Explanations:
        """The words and answers behind the cause of each death, in order."""
        check_explainable(model)
        records = read(request)
        if not waiting.acquire(blocking=False):
            busy = f"{MAX_WAITING} requests for explanations are waiting. Send this one again."
            raise HTTPException(429, busy, {"Retry-After": "1"})
        try:
            return Explanations(explanations=worker.explain(records, request.seed))
        finally:
            waiting.release()

    @routes.get("/model", summary="Model")
    async def about_model() -> dict[str, Any]:
        """The method, the causes with their codes, the forms and questions, and the card."""
        return card

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        worker.close()

    app = FastAPI(
        title="narrative",
        summary="Causes of death from verbal autopsies.",
        version=version("narrative-va"),
        docs_url=None,  # FastAPI's viewers load their scripts from the internet
        redoc_url=None,
        lifespan=lifespan,
        exception_handlers={RequestValidationError: _refuse, InputError: _refuse},
    )

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded."""
        return {"status": "ok"}

    app.include_router(routes)
    page = home_page(app, None if token else card)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page)

    @app.get("/try.js", include_in_schema=False)
    def script() -> Response:
        source = files("narrative.web") / "service_page" / "try.js"
        return Response(source.read_bytes(), media_type="text/javascript")

    protect(app, max_body=MAX_BODY, names=names, styles=styles_in(page), fetches=True)
    return app


def _json(text: str, status: int = 200) -> Response:
    return Response(text, status, media_type="application/json")


def _token_check(token: str) -> Callable[..., Awaitable[None]]:
    hashed, bearer = hash_token(token), Depends(HTTPBearer(auto_error=False))

    async def check(given: Annotated[HTTPAuthorizationCredentials | None, bearer]) -> None:
        if not (given and token_matches(given.credentials, hashed)):
            advice = "Authorization: send the header 'Authorization: Bearer TOKEN'."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    return check


async def _refuse(request: Request, error: Exception) -> Response:
    """Name the field and the fault. FastAPI's own answer would also send the narrative back."""
    problems: Sequence[dict[str, Any]] = [{"loc": ["body", "records"], "msg": str(error)}]
    if isinstance(error, RequestValidationError):
        problems = error.errors()[:_MOST_PROBLEMS]
    detail = [{"loc": problem["loc"], "msg": problem["msg"]} for problem in problems]
    return _json(json.dumps({"detail": detail}), 422)

"""The routes of `esim serve`."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Response
from fastapi.middleware import Middleware
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from ..inference.predictor import Predictor
from ..jobs.inputs import read_texts
from ..jobs.verification import split_claim
from . import schemas
from .batcher import WORKER_COUNT, Batcher
from .limits import Limits
from .middleware import DOCS_ASSETS_PATH, HeaderCheckMiddleware
from .predictions import predict_requests
from .responses import ERROR_RESPONSES, EXCEPTION_HANDLERS

VERSION = version("modeling-esim")


def create_app(
    predictor: Predictor,
    model_id: str,
    limits: Limits,
    *,
    model_dtype: str = "float32",
    api_key: str | None = None,
    allowed_hosts: Sequence[str] | None = None,
) -> FastAPI:
    """`allowed_hosts` are the accepted values of the `Host` header. The default is any."""
    middleware = [
        *([Middleware(TrustedHostMiddleware, allowed_hosts)] if allowed_hosts else []),
        Middleware(HeaderCheckMiddleware, limits.payload_limit, api_key),
        Middleware(RequestBodyLimitMiddleware, limits.payload_limit),
    ]
    # FastAPI's own /docs page would run scripts from a CDN, with access to this server and to the API key.
    app = FastAPIOffline(
        title="ESIM",
        version=VERSION,
        redoc_url=None,
        static_url=DOCS_ASSETS_PATH,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        middleware=middleware,
        exception_handlers=EXCEPTION_HANDLERS,
    )
    app.state.limits = limits

    @app.get("/health", response_class=Response)
    async def check_health() -> None:
        """Answers 200 once the model is loaded."""

    if api_key:  # this only declares the key in the OpenAPI schema of later routes; the middleware checks it
        app.router.dependencies.append(Depends(HTTPBearer(auto_error=False)))
    _add_model_routes(app.router, predictor, model_id, model_dtype, limits)
    return app


def _add_model_routes(router: APIRouter, predictor: Predictor, model_id: str, model_dtype: str, limits: Limits) -> None:
    batcher, predict_batch = Batcher(limits), partial(predict_requests, predictor)
    post = partial(router.post, responses=ERROR_RESPONSES)

    @post("/predict", response_model=list[schemas.Prediction] | list[list[schemas.Prediction]])
    async def predict(request: schemas.PredictRequest) -> Response:
        """Scores one pair or a list of pairs. Each result lists every label, the most likely first."""
        limits.check_pair_count(len(request.pairs))
        return JSONResponse(await batcher.submit(predict_batch, request, len(request.pairs)))

    @post("/verify", response_model=list[schemas.Verification])
    async def verify_claims(request: schemas.VerifyRequest) -> Any:
        """Checks whether the documents support each claim. Each sentence of a claim counts as one pair."""

        def verify() -> Any:
            limits.check_pair_count(sum(len(split_claim(claim)) for claim in read_texts(request.claims, "claims")))
            return predictor.verify_claims(**dict(request))

        limits.check_pair_count(len(request.claims))
        return await batcher.run_alone(verify)

    @post("/classify", response_model=list[schemas.Classification])
    async def classify_texts(request: schemas.ClassifyRequest) -> Any:
        """Assigns labels to texts. Each combination of a text and a label counts as one pair."""
        labels = request.labels if isinstance(request.labels, dict) else dict.fromkeys(request.labels)
        descriptions = [description or label for label, description in labels.items()]
        # The hypotheses are built even if there is no text.
        limits.check_product(request.texts or [""], descriptions, request.template)
        return await batcher.run_alone(partial(predictor.classify_texts, **dict(request)))

    @post("/rank", response_model=list[schemas.RankedCandidate])
    async def rank_candidates(request: schemas.RankRequest) -> Any:
        """Orders the candidates for a query, the best first. Each candidate counts as one pair."""
        limits.check_product([request.query], request.candidates)
        return await batcher.run_alone(partial(predictor.rank_candidates, **dict(request)))

    @router.get("/info")
    async def get_info() -> schemas.Info:
        """Describes the model and the limits."""
        id2label = dict(enumerate(predictor.labels))
        label2id = {label: index for index, label in id2label.items()}
        return schemas.Info(
            model_id=model_id,
            model_dtype=model_dtype,
            model_type={"classifier": schemas.ClassifierModel(id2label=id2label, label2id=label2id)},
            max_input_length=predictor.info.max_length,
            max_batch_tokens=predictor.info.max_length * limits.max_client_batch_size,
            auto_truncate=False,
            tokenization_workers=WORKER_COUNT,
            version=VERSION,
            **asdict(limits),
        )

"""MLServer takes a flat tensor, so it has no column names to match."""

from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceRequest, InferenceResponse

from benchmarks.serving.peers.predictor import predict


class Runtime(MLModel):
    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        scores = predict(NumpyCodec.decode_input(payload.inputs[0]))
        return InferenceResponse(
            model_name=self.name, outputs=[NumpyCodec.encode_output("score", scores)]
        )

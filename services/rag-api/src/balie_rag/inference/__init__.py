import os

# Or ONNX Runtime would keep an id for this machine, and report its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

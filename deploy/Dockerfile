# Two images, `--target agent` and `--target rag`. Each has only its own service's dependencies.
FROM python:3.11.17-slim-trixie AS base

FROM base AS build
COPY --from=ghcr.io/astral-sh/uv:0.14.1 /uv /usr/local/bin/uv
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 VIRTUAL_ENV=/opt/venv
WORKDIR /source
RUN uv venv --python /usr/local/bin/python /opt/venv
COPY pyproject.toml constraints.txt ./

FROM build AS build-agent
RUN uv pip install --constraints constraints.txt --group agent
COPY . .
RUN uv pip install --no-deps .

FROM build AS build-rag
RUN uv pip install --constraints constraints.txt --group rag
COPY . .
RUN uv pip install --no-deps .

FROM base AS service
RUN useradd --uid 10001 --user-group --create-home balie && chmod 755 /home/balie
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1
WORKDIR /home/balie

FROM service AS agent
# For `balie backup`. It must be as new as the server in compose.yaml.
RUN apt-get update \
    && apt-get install -y --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build-agent /opt/venv /opt/venv
COPY deploy/register_rag_key.py /opt/
USER 10001:10001
EXPOSE 8000
CMD ["balie", "serve", "agent", "--host", "0.0.0.0"]

FROM service AS rag
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        tesseract-ocr tesseract-ocr-nld tesseract-ocr-por tesseract-ocr-spa \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o balie -g balie /cache
COPY --from=build-rag /opt/venv /opt/venv
# The models, as downloaded and as converted. Mount a volume here.
ENV XDG_CACHE_HOME=/cache
USER 10001:10001
EXPOSE 8001
CMD ["balie", "serve", "rag", "--host", "0.0.0.0"]

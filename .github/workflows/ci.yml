name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # Debian, whose packages `make system-deps` installs.
    container:
      image: python:3.11.17-bookworm
      options: --init --shm-size 1g
    services:
      qdrant:
        image: qdrant/qdrant:v1.20.2-unprivileged
        env:
          QDRANT__SERVICE__API_KEY: run-${{ github.run_id }}
        options: >-
          --health-cmd "bash -c ': >/dev/tcp/127.0.0.1/6333'"
          --health-interval 2s --health-retries 30
    env:
      BALIE_TEST_QDRANT_URL: http://qdrant:6333
      BALIE_TEST_QDRANT_API_KEY: run-${{ github.run_id }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Start the stack as docs/deployment.md says
        run: |
          docker build --file deploy/Dockerfile --target agent --tag balie-init .
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/business" balie-init balie init /business
          docker compose --profile https --profile monitoring up --build --detach --wait
      - name: Answer a question through the proxy
        run: |
          cp cli/balie_cli/demo/knowledge/pt/trocas-e-devolucoes.md knowledge/
          docker compose exec -T rag balie ingest /business/knowledge
          docker compose exec -T agent balie chat "Qual o prazo para devolver um produto?" | grep "30 dias"
          curl --fail --insecure https://localhost/healthz
          test "$(curl --silent --insecure --output /dev/null --write-out '%{http_code}' https://localhost/metrics)" = 404
      - if: failure()
        run: docker compose --profile https --profile monitoring logs

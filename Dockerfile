FROM python:3.12.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/tidegraph && /opt/tidegraph/bin/pip install --no-cache-dir --constraint constraints.txt ".[ocr]"

FROM python:3.12.11-slim-bookworm
RUN useradd --create-home --uid 10001 tidegraph && install -d -o tidegraph /home/tidegraph/.cache
COPY --from=build /opt/tidegraph /opt/tidegraph
ENV PATH=/opt/tidegraph/bin:$PATH
USER tidegraph
WORKDIR /home/tidegraph
ENTRYPOINT ["tidegraph"]
CMD ["worker"]

FROM python:3.11-bookworm AS build
RUN python -m venv /opt/veche
ENV PATH=/opt/veche/bin:$PATH
WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt '.[msk,plots]'
# What embeds memories: english or multilingual. A container downloads nothing, so every model is baked in.
ARG VECHE_EMBEDDER=english
RUN VECHE_CACHE=/opt/veche/cache veche models

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /var/lib/veche --create-home veche
COPY --from=build /opt/veche /opt/veche
ARG VECHE_EMBEDDER=english
ENV PATH=/opt/veche/bin:$PATH \
    VECHE_CACHE=/opt/veche/cache \
    VECHE_DATA=/var/lib/veche \
    VECHE_EMBEDDER=$VECHE_EMBEDDER \
    VECHE_METRICS_HOST=0.0.0.0
USER 10001:10001
WORKDIR /var/lib/veche
EXPOSE 9464
ENTRYPOINT ["veche"]
CMD ["worker"]

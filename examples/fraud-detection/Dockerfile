# This program as an image. Its go.mod points at the Neap around it, so build it from the repository's root:
#   docker build -f examples/fraud-detection/Dockerfile -t fraud-detection .
#   docker run --rm fraud-detection run /job.yaml
FROM golang:1.26 AS build
ENV CGO_ENABLED=0 GOWORK=off
COPY . /src
WORKDIR /src/examples/fraud-detection
# Under the name neap, it can stand in for the stock image in Compose and in the Helm chart.
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    go build -trimpath -ldflags='-s -w' -o /image/usr/local/bin/neap .
RUN mkdir -m 1777 /image/checkpoints /image/data /image/tmp && \
    mkdir -p /image/etc/ssl/certs && cp /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ && \
    cp job.yaml /image/ && chmod a+r /image/job.yaml

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin NEAP_CHECKPOINT_DIR=/checkpoints
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["neap"]
CMD ["--help"]

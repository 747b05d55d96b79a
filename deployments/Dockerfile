# One image for every service. Build it from the repository's root:
#   docker build -f deployments/Dockerfile -t neap .
FROM golang:1.26 AS build
WORKDIR /src
ENV CGO_ENABLED=0 GOWORK=off
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    go build -trimpath -ldflags='-s -w' -o /image/usr/local/bin/neap ./cmd/neap
# A new volume takes the mode of the folder that it is mounted on, so these must suit any user.
RUN mkdir -m 1777 /image/checkpoints /image/data /image/tmp && \
    mkdir -p /image/etc/ssl/certs && cp /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ && \
    cp -r examples /image/examples && chmod -R a+rX /image/examples

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin NEAP_CHECKPOINT_DIR=/checkpoints
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["neap"]
CMD ["--help"]

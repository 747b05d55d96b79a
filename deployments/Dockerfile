# One image for every service. `make image` builds it, with the repository's root as its context.
FROM golang:1.26 AS build
WORKDIR /src
ENV CGO_ENABLED=0 GOWORK=off
COPY . .
ARG VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    go build -trimpath -ldflags="-s -w -X github.com/neap-stream/neap/internal/cli.version=$VERSION" -o /image/usr/local/bin/neap ./cmd/neap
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

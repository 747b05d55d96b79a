// Package api is the REST server interface and client, generated from openapi/neap.yaml by `make generate`.
package api

// Package openapi embeds the definition of the REST API, from which the server and the client are generated.
package openapi

import _ "embed"

// Spec is the OpenAPI document.
//
//go:embed neap.yaml
var Spec []byte

package openapi

//go:generate go run ./internal/jobschema job.schema.json

# Laid over the Compose file, so that the gateway holds its responses to the OpenAPI document.
services:
  rest-gateway:
    environment: {NEAP_TEST_CHECK_RESPONSES: "1"}

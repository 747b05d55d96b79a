# Laid over the Compose file. The name of a container that is away is not looked up beyond the project.
x-own-names: &own-names
  dns: [127.0.0.1]

services:
  rest-gateway: *own-names
  dispatcher: *own-names
  jobmaster: *own-names
  taskmanager: *own-names

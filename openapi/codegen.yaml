package: api
output: ../internal/api/api.gen.go
generate:
  models: true
  chi-server: true
  strict-server: true
  client: true
compatibility:
  always-prefix-enum-values: true
output-options:
  prefer-skip-optional-pointer-on-container-types: true
  # Job files are read by internal/jobspec, never by generated code.
  exclude-schemas: [JobScalar, JobScalars, JobVertex, JobOnError, JobFormat, JobOptions, JobCustom, JobTLS, JobNATSLogin,
    JobSASL, JobSource, JobTransform,
    JobWindow, JobAggregate, JobDedupe, JobJoin, JobLookup, JobProcess, JobSink]

openapi: 3.0.3
info:
  title: Neap
  version: "1"
  description: >
    The REST API of a Neap cluster. Every route is served bare and under `/v1`. Where Apache Flink has a
    route for the same thing, this one has its path, fields and error body. Times are epoch milliseconds,
    or -1 for what has not happened yet; durations are milliseconds. Every response has the header
    `Neap-Api-Version: 1`.
  license: {name: Apache-2.0, url: "https://www.apache.org/licenses/LICENSE-2.0"}
servers:
  - url: http://127.0.0.1:8081
  - url: http://127.0.0.1:8081/v1
security:
  - {}
  - token: []

paths:
  /overview:
    get:
      operationId: getOverview
      summary: Count the cluster's taskmanagers, slots and jobs.
      responses:
        "200":
          description: The counts.
          content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}
        default: {$ref: "#/components/responses/Error"}
  /taskmanagers:
    get:
      operationId: listTaskManagers
      summary: List the live taskmanagers.
      responses:
        "200":
          description: The taskmanagers, by id.
          content: {application/json: {schema: {$ref: "#/components/schemas/TaskManagers"}}}
        default: {$ref: "#/components/responses/Error"}
  /advice:
    get:
      operationId: getAdvice
      summary: Say how many taskmanagers the cluster needs.
      description: An autoscaler sets the number of taskmanagers to `taskmanagers`. It is damped already.
      responses:
        "200":
          description: The advice, and each job's part in it.
          content: {application/json: {schema: {$ref: "#/components/schemas/Advice"}}}
        default: {$ref: "#/components/responses/Error"}
  /artifacts/{digest}:
    parameters:
      - name: digest
        in: path
        required: true
        description: The SHA-256 of the contents.
        schema: {type: string, pattern: "^[0-9a-f]{64}$"}
    get:
      operationId: getArtifact
      summary: Find out whether an artifact is stored.
      responses:
        "200":
          description: It is, and will be for long enough to submit a job that names it.
          content: {application/json: {schema: {$ref: "#/components/schemas/Artifact"}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putArtifact
      summary: Upload a file that a job names as an `artifact`.
      description: >
        Contents that do not have the digest are answered 400, and those over the size limit 413. An artifact
        is removed some time after no job needs it.
      requestBody:
        required: true
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "200":
          description: The artifact is stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/Artifact"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs:
    get:
      operationId: listJobIds
      summary: List every job's id and status.
      responses:
        "200":
          description: The jobs, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/JobIds"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: submitJob
      summary: Submit a job.
      description: >
        The job is stored before the answer is sent. `param.NAME=VALUE` in the query sets a parameter, and
        `config.KEY=VALUE` a config key. `artifact.NAME=DIGEST` says which uploaded file the job's `artifact: NAME` is.
        `from=PATH` resumes from a savepoint or a checkpoint folder, and
        `drop-state=A,B` leaves the state of those vertices behind. Sending a job that has an `id` again changes nothing and is answered
        202 until that job ends; after that, or with another graph, it is answered 409. A bad job is answered
        400 with one error per problem, each with its line and column. A body over the size limit is answered
        413, and one of another media type 415.
      parameters:
        - name: settings
          in: query
          description: "`param.NAME`, `config.KEY` and `artifact.NAME` pairs, `from` and `drop-state`."
          style: form
          explode: true
          schema: {type: object, additionalProperties: {type: string}}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/JobGraph"}}
          application/yaml: {schema: {$ref: "#/components/schemas/JobGraph"}}
      responses:
        "202":
          description: The job is stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/Submitted"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/overview:
    get:
      operationId: listJobs
      summary: List every job.
      responses:
        "200":
          description: The jobs, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Jobs"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    get:
      operationId: getJob
      summary: Describe a job, its vertices and its scheduler's state.
      responses:
        "200":
          description: The job.
          content: {application/json: {schema: {$ref: "#/components/schemas/JobDetail"}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: cancelJob
      summary: Cancel a job.
      description: Cancelling a cancelled job succeeds. A job that ended another way is answered 409.
      parameters:
        - name: mode
          in: query
          schema: {type: string, enum: [cancel], default: cancel}
      responses:
        "202":
          description: The request is stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/Empty"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/status:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    get:
      operationId: getJobStatus
      summary: Get a job's status alone.
      responses:
        "200":
          description: The status.
          content: {application/json: {schema: {$ref: "#/components/schemas/JobStatusInfo"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/checkpoints:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    get:
      operationId: getCheckpoints
      summary: Count a job's checkpoints and list the recent ones.
      responses:
        "200":
          description: The checkpoints.
          content: {application/json: {schema: {$ref: "#/components/schemas/Checkpoints"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: triggerCheckpoint
      summary: Take a checkpoint now.
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: "#/components/schemas/CheckpointRequest"}}}
      responses:
        "202":
          description: The request is stored. Poll it by its `request-id`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Triggered"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/checkpoints/{triggerid}:
    parameters: [{$ref: "#/components/parameters/JobId"}, {$ref: "#/components/parameters/TriggerId"}]
    get:
      operationId: getCheckpointOperation
      summary: Follow a triggered checkpoint.
      responses:
        "200":
          description: The operation. One that has failed is COMPLETED too, with a `failure-cause`.
          content: {application/json: {schema: {$ref: "#/components/schemas/OperationInfo"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/savepoints:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    post:
      operationId: triggerSavepoint
      summary: Take a savepoint.
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: "#/components/schemas/SavepointRequest"}}}
      responses:
        "202":
          description: The request is stored. Poll it by its `request-id`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Triggered"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/savepoints/{triggerid}:
    parameters: [{$ref: "#/components/parameters/JobId"}, {$ref: "#/components/parameters/TriggerId"}]
    get:
      operationId: getSavepointOperation
      summary: Follow a savepoint or a stop.
      responses:
        "200":
          description: The operation. One that has failed is COMPLETED too, with a `failure-cause`.
          content: {application/json: {schema: {$ref: "#/components/schemas/OperationInfo"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/stop:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    post:
      operationId: stopJob
      summary: Stop a job with a savepoint.
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: "#/components/schemas/StopRequest"}}}
      responses:
        "202":
          description: The request is stored. Poll it at the savepoints route.
          content: {application/json: {schema: {$ref: "#/components/schemas/Triggered"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/upgrade:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    post:
      operationId: upgradeJob
      summary: Replace a running job's graph, and keep its id and state.
      description: >
        Takes a job as `POST /jobs` does, with `param.NAME`, `config.KEY`, `artifact.NAME` and `drop-state` in the
        query, and `target-directory` for the savepoint. State that does not fit is answered 400, and nothing changes.
        If the new graph fails before its first checkpoint, the job goes back to the old one.
      parameters:
        - name: settings
          in: query
          description: "`param.NAME`, `config.KEY` and `artifact.NAME` pairs, `drop-state` and `target-directory`."
          style: form
          explode: true
          schema: {type: object, additionalProperties: {type: string}}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/JobGraph"}}
          application/yaml: {schema: {$ref: "#/components/schemas/JobGraph"}}
      responses:
        "202":
          description: The request is stored. Poll it by its `request-id`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Triggered"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/upgrade/{triggerid}:
    parameters: [{$ref: "#/components/parameters/JobId"}, {$ref: "#/components/parameters/TriggerId"}]
    get:
      operationId: getUpgradeOperation
      summary: Follow an upgrade.
      responses:
        "200":
          description: The operation. One that has failed is COMPLETED too, with a `failure-cause`.
          content: {application/json: {schema: {$ref: "#/components/schemas/OperationInfo"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/resource-requirements:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    get:
      operationId: getResourceRequirements
      summary: Get the bounds of each vertex's parallelism.
      responses:
        "200":
          description: The bounds, by vertex id.
          content: {application/json: {schema: {$ref: "#/components/schemas/ResourceRequirements"}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putResourceRequirements
      summary: Set the bounds of a job that is not reactive.
      description: >
        Every vertex must be given. -1 stands for 1 as a lower bound, and for the max parallelism as an upper one.
        Chained vertices share their bounds, so a change to one applies to its chain. A reactive or ended job is answered 409.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ResourceRequirements"}}}
      responses:
        "200":
          description: The bounds are stored. The rescale follows.
          content: {application/json: {schema: {$ref: "#/components/schemas/Empty"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/execution-result:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    get:
      operationId: getExecutionResult
      summary: Get how a job ended.
      responses:
        "200":
          description: IN_PROGRESS until the job has ended.
          content: {application/json: {schema: {$ref: "#/components/schemas/ExecutionResultInfo"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/rescales:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    get:
      operationId: getRescales
      summary: List a job's recent deployments.
      responses:
        "200":
          description: One entry per deployment, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Rescales"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/activity:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    get:
      operationId: getActivity
      summary: Measure what a job's tasks are doing.
      description: The dispatchers keep these figures in memory for an hour, also after the job has ended.
      parameters:
        - name: span
          in: query
          description: How many seconds the timeline goes back.
          schema: {type: integer, minimum: 0, maximum: 3600, default: 300}
      responses:
        "200":
          description: The figures.
          content: {application/json: {schema: {$ref: "#/components/schemas/Activity"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/diagnosis:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    get:
      operationId: getDiagnosis
      summary: Say why a job has no output, if it has none.
      responses:
        "200":
          description: The first cause that applies.
          content: {application/json: {schema: {$ref: "#/components/schemas/Diagnosis"}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{jobid}/exceptions:
    parameters: [{$ref: "#/components/parameters/JobId"}]
    get:
      operationId: getExceptions
      summary: List a job's recent failures.
      responses:
        "200":
          description: The failures, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Exceptions"}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed only if the gateway was started with `--token`.}
  parameters:
    JobId:
      name: jobid
      in: path
      required: true
      schema: {$ref: "#/components/schemas/JobId"}
    TriggerId:
      name: triggerid
      in: path
      required: true
      schema: {$ref: "#/components/schemas/TriggerId"}
  responses:
    Error:
      description: >
        400 for a malformed request, 401 for a missing or wrong token, 403 for another site's page or an unknown
        host name, 404 for an unknown job or route, 409 for a conflict, and 503 while Postgres, NATS or the
        dispatcher is away.
      content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
  schemas:
    Errors:
      type: object
      required: [errors]
      additionalProperties: false
      properties:
        errors: {type: array, items: {type: string}}
    Empty: {type: object, additionalProperties: false}
    JobId: {type: string, pattern: "^[0-9a-fA-F]{32}$"}
    JobStatus:
      type: string
      enum: [INITIALIZING, CREATED, RUNNING, RESTARTING, FAILING, CANCELLING, FINISHED, CANCELED, FAILED, SUSPENDED]
    SchedulerState:
      type: string
      enum: [Created, WaitingForResources, CreatingExecutionGraph, Executing, Rescaling, StopWithSavepoint, Restarting, Failing, Canceling, Finished]
    TaskStatus:
      type: string
      enum: [CREATED, SCHEDULED, DEPLOYING, RUNNING, FINISHED, CANCELING, CANCELED, FAILED]

    Overview:
      type: object
      required: [taskmanagers, slots-total, slots-available, jobs-running, jobs-finished, jobs-cancelled, jobs-failed]
      properties:
        taskmanagers: {type: integer}
        slots-total: {type: integer}
        slots-available: {type: integer}
        jobs-running: {type: integer, description: Jobs that have not ended.}
        jobs-finished: {type: integer}
        jobs-cancelled: {type: integer}
        jobs-failed: {type: integer}
    TaskManagers:
      type: object
      required: [taskmanagers]
      properties:
        taskmanagers: {type: array, items: {$ref: "#/components/schemas/TaskManager"}}
    TaskManager:
      type: object
      required: [id, path, dataPort, timeSinceLastHeartbeat, slotsNumber, freeSlots, draining]
      properties:
        id: {type: string}
        path: {type: string, description: The advertised host and port.}
        dataPort: {type: integer}
        timeSinceLastHeartbeat: {type: integer, format: int64, description: "As in Flink, the time of the last heartbeat."}
        slotsNumber: {type: integer}
        freeSlots: {type: integer}
        draining: {type: boolean}

    Artifact:
      type: object
      required: [digest, size]
      properties:
        digest: {type: string}
        size: {type: integer, format: int64, description: In bytes.}
    Submitted:
      type: object
      required: [jobid, jobUrl]
      properties:
        jobid: {$ref: "#/components/schemas/JobId"}
        jobUrl: {type: string}
        warning: {type: string, description: What the user should know about the state that the job resumes from.}
    JobStatusInfo:
      type: object
      required: [status]
      properties:
        status: {$ref: "#/components/schemas/JobStatus"}
    JobIds:
      type: object
      required: [jobs]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/JobIdWithStatus"}}
    JobIdWithStatus:
      type: object
      required: [id, status]
      properties:
        id: {$ref: "#/components/schemas/JobId"}
        status: {$ref: "#/components/schemas/JobStatus"}
    Jobs:
      type: object
      required: [jobs]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/JobSummary"}}
    JobSummary:
      type: object
      required: [jid, name, state, scheduler-state, parallelism, start-time, end-time, duration, last-modification, pending-operators, tasks]
      properties:
        jid: {$ref: "#/components/schemas/JobId"}
        name: {type: string}
        state: {$ref: "#/components/schemas/JobStatus"}
        scheduler-state: {$ref: "#/components/schemas/SchedulerState"}
        parallelism: {type: integer, description: The largest parallelism of any vertex.}
        start-time: {type: integer, format: int64}
        end-time: {type: integer, format: int64}
        duration: {type: integer, format: int64}
        last-modification: {type: integer, format: int64}
        pending-operators: {type: integer}
        tasks: {$ref: "#/components/schemas/TaskCounts"}
    TaskCounts:
      type: object
      description: A task is one subtask of a chain of vertices.
      required: [total, created, scheduled, deploying, initializing, running, finished, canceling, canceled, failed, reconciling]
      properties:
        total: {type: integer}
        created: {type: integer}
        scheduled: {type: integer}
        deploying: {type: integer}
        initializing: {type: integer}
        running: {type: integer}
        finished: {type: integer}
        canceling: {type: integer}
        canceled: {type: integer}
        failed: {type: integer}
        reconciling: {type: integer}
    JobDetail:
      type: object
      required: [jid, name, state, scheduler-state, scheduler-mode, slots, restarts, rescales, isStoppable, start-time, end-time,
        duration, maxParallelism, now, timestamps, status-counts, vertices, plan]
      properties:
        jid: {$ref: "#/components/schemas/JobId"}
        name: {type: string}
        state: {$ref: "#/components/schemas/JobStatus"}
        scheduler-state: {$ref: "#/components/schemas/SchedulerState"}
        scheduler-mode: {type: string, enum: [reactive, adaptive]}
        slots: {$ref: "#/components/schemas/JobSlots"}
        restarts: {type: integer, description: Restarts that followed a failure.}
        rescales: {type: integer, description: "Changes of deployment that did not, live ones too."}
        failure: {type: string, description: Why the job is failing or has failed.}
        waiting: {type: string, description: "What the job lacks, while it waits for resources or cannot rescale."}
        isStoppable: {type: boolean}
        start-time: {type: integer, format: int64}
        end-time: {type: integer, format: int64}
        duration: {type: integer, format: int64}
        maxParallelism: {type: integer, description: "`pipeline.max-parallelism`, or -1."}
        now: {type: integer, format: int64}
        timestamps:
          type: object
          description: When each status was last entered, or 0.
          additionalProperties: {type: integer, format: int64}
        status-counts:
          type: object
          description: The number of vertices in each task status.
          additionalProperties: {type: integer}
        vertices: {type: array, items: {$ref: "#/components/schemas/VertexDetail"}}
        plan: {$ref: "#/components/schemas/Plan"}
    JobSlots:
      type: object
      required: [granted, sufficient, desired]
      properties:
        granted: {type: integer}
        sufficient: {type: integer, description: The fewest slots that the job runs on.}
        desired: {type: integer, description: The most slots that it can use.}
    VertexDetail:
      type: object
      required: [id, name, chain, slotSharingGroupId, maxParallelism, parallelism, status, start-time, end-time, duration, tasks, taskmanagers, rows]
      properties:
        id: {type: string, description: The vertex's id in the job file.}
        name: {type: string}
        chain: {type: string, description: The id of the first vertex of the chain that this one runs in.}
        slotSharingGroupId: {type: string}
        maxParallelism: {type: integer}
        parallelism: {type: integer, description: 0 while the job waits for resources.}
        status: {$ref: "#/components/schemas/TaskStatus"}
        start-time: {type: integer, format: int64, description: When all the tasks of the present deployment were running.}
        end-time: {type: integer, format: int64}
        duration: {type: integer, format: int64}
        tasks:
          type: object
          description: The number of subtasks in each task status.
          additionalProperties: {type: integer}
        taskmanagers: {type: array, items: {type: string}, description: The taskmanager of each subtask.}
        rows: {$ref: "#/components/schemas/RowCounts"}
        backlog: {type: integer, format: int64, description: "The messages that a JetStream or Kafka source had yet to read, as of the latest checkpoint."}
        blocked: {type: string, description: "Why a source or a sink cannot use its system at present. It keeps trying."}
    RowCounts:
      type: object
      description: The rows that a vertex has found amiss, as of the latest checkpoint.
      required: [late, bad, ahead]
      properties:
        late: {type: integer, format: int64, description: They came after their window or span had closed.}
        bad: {type: integer, format: int64, description: "`on-error` skipped or routed them."}
        ahead: {type: integer, format: int64, description: "They were past `max-jump`, and did not move time on."}
    Plan:
      type: object
      required: [jid, name, nodes]
      properties:
        jid: {$ref: "#/components/schemas/JobId"}
        name: {type: string}
        nodes: {type: array, items: {$ref: "#/components/schemas/PlanNode"}}
    PlanNode:
      type: object
      required: [id, parallelism, operator]
      properties:
        id: {type: string}
        parallelism: {type: integer}
        operator: {type: string}
        inputs: {type: array, items: {$ref: "#/components/schemas/PlanInput"}}
    PlanInput:
      type: object
      required: [num, id, ship_strategy]
      properties:
        num: {type: integer}
        id: {type: string, description: "A vertex, or a side output of one, such as `payments.errors`."}
        ship_strategy: {type: string, enum: [FORWARD, HASH, REBALANCE]}

    Checkpoints:
      type: object
      required: [counts, latest, history]
      properties:
        counts: {$ref: "#/components/schemas/CheckpointCounts"}
        latest: {$ref: "#/components/schemas/LatestCheckpoints"}
        history: {type: array, items: {$ref: "#/components/schemas/Checkpoint"}, description: Newest first.}
    CheckpointCounts:
      type: object
      required: [restored, total, in_progress, completed, failed]
      properties:
        restored: {type: integer, format: int64, description: Restores among the deployments in the rescale history.}
        total: {type: integer, format: int64}
        in_progress: {type: integer, format: int64}
        completed: {type: integer, format: int64}
        failed: {type: integer, format: int64}
    LatestCheckpoints:
      type: object
      properties:
        completed: {$ref: "#/components/schemas/Checkpoint"}
        failed: {$ref: "#/components/schemas/Checkpoint"}
        restored: {$ref: "#/components/schemas/RestoredCheckpoint"}
    Checkpoint:
      type: object
      required: [id, status, is_savepoint, checkpoint_type, trigger_timestamp, latest_ack_timestamp, end_to_end_duration,
        state_size, checkpointed_size, discarded]
      properties:
        id: {type: integer, format: int64}
        status: {type: string, enum: [IN_PROGRESS, COMPLETED, FAILED]}
        is_savepoint: {type: boolean}
        checkpoint_type: {type: string, enum: [CHECKPOINT]}
        trigger_timestamp: {type: integer, format: int64}
        latest_ack_timestamp: {type: integer, format: int64}
        end_to_end_duration: {type: integer, format: int64}
        state_size: {type: integer, format: int64, description: Bytes of state in the checkpoint.}
        checkpointed_size: {type: integer, format: int64, description: Bytes that this checkpoint wrote.}
        external_path: {type: string}
        discarded: {type: boolean}
        failure_timestamp: {type: integer, format: int64}
        failure_message: {type: string}
    RestoredCheckpoint:
      type: object
      required: [id, restore_timestamp, is_savepoint]
      properties:
        id: {type: integer, format: int64}
        restore_timestamp: {type: integer, format: int64}
        is_savepoint: {type: boolean}
        external_path: {type: string, description: Set if the job was submitted with `from`.}

    Rescales:
      type: object
      required: [rescales]
      properties:
        rescales: {type: array, items: {$ref: "#/components/schemas/Rescale"}}
    Rescale:
      type: object
      required: [deployment, cause, live, status, start-time, end-time, parallelism-before, parallelism-after, states, bytes-moved, pause]
      properties:
        deployment: {type: integer, format: int64}
        cause:
          type: string
          enum: [INITIAL_SCHEDULE, NEW_RESOURCE_AVAILABLE, RESOURCE_WITHDRAWN, UPDATE_REQUIREMENT, UPGRADE, RECOVERABLE_FAILOVER]
        live: {type: boolean, description: "Whether the job moved while it ran, rather than restarted."}
        status:
          type: string
          description: An abandoned deployment was overtaken before all its tasks ran.
          enum: [IN_PROGRESS, COMPLETED, ABANDONED]
        start-time: {type: integer, format: int64}
        end-time: {type: integer, format: int64}
        parallelism-before: {type: object, additionalProperties: {type: integer}, description: By vertex id.}
        parallelism-after: {type: object, additionalProperties: {type: integer}, description: By vertex id.}
        states: {type: array, items: {$ref: "#/components/schemas/StateSpan"}}
        restored-checkpoint: {type: integer, format: int64}
        bytes-moved: {type: integer, format: int64, description: State that the taskmanagers had to fetch to start the deployment.}
        pause:
          type: integer
          format: int64
          description: From the cut, halting the sources, or noticing the failure, until all tasks ran again.
    StateSpan:
      type: object
      required: [state, duration]
      properties:
        state: {$ref: "#/components/schemas/SchedulerState"}
        duration: {type: integer, format: int64}

    Activity:
      type: object
      required: [now, vertices, timeline]
      properties:
        now: {type: integer, format: int64}
        vertices:
          type: array
          description: The last few seconds. It is empty while no tasks run.
          items: {$ref: "#/components/schemas/VertexActivity"}
        timeline:
          type: array
          description: Oldest first. There is a point each second for five minutes, and each ten before that, but none while no tasks ran.
          items: {$ref: "#/components/schemas/ActivityPoint"}
        progress: {$ref: "#/components/schemas/InputProgress"}
    VertexActivity:
      type: object
      description: The vertices of a chain share a thread, and so have the same `busy`, `backpressured` and `watermark`.
      required: [id, in-rate, out-rate, busy, backpressured, subtasks]
      properties:
        id: {type: string}
        in-rate: {type: number, format: double, description: "Records a second, over all subtasks. A source counts those that it read."}
        out-rate: {type: number, format: double, description: "The same for its main output. A sink counts those that it wrote."}
        busy: {type: number, format: double, description: "The share of time, from 0 to 1, that its busiest subtask worked."}
        backpressured: {type: number, format: double, description: The largest share of time that a subtask waited for room downstream or in a sink.}
        watermark: {type: integer, format: int64, description: "The lowest of the subtasks that hold event time. Left out until there is one, and once the input has ended."}
        backlog: {type: integer, format: int64, description: The records that a JetStream or Kafka source has yet to read.}
        subtasks: {type: array, items: {$ref: "#/components/schemas/SubtaskActivity"}}
    SubtaskActivity:
      type: object
      required: [index, taskmanager, in-rate, busy, backpressured]
      properties:
        index: {type: integer}
        taskmanager: {type: string}
        in-rate: {type: number, format: double}
        busy: {type: number, format: double}
        backpressured: {type: number, format: double}
        watermark: {type: integer, format: int64}
    ActivityPoint:
      type: object
      required: [time, read-rate, write-rate, parallelism]
      properties:
        time: {type: integer, format: int64}
        read-rate: {type: number, format: double, description: "Records a second, over all sources."}
        write-rate: {type: number, format: double, description: "Records a second, over all sinks."}
        backlog: {type: integer, format: int64, description: Over the sources that know theirs.}
        parallelism: {type: integer, description: The largest of any vertex.}
    InputProgress:
      type: object
      description: It is there if every source is bounded and knows its size.
      required: [done]
      properties:
        done: {type: number, format: double, description: "The share of the input that has been read, from 0 to 1."}
        remaining: {type: integer, format: int64, description: "How long the rest will take at the present pace, if there is one."}
    Diagnosis:
      type: object
      required: [cause, message]
      properties:
        cause:
          type: string
          description: "`OK` means that output flows. Later releases may add causes."
          enum: [OK, ENDED, NOT_RUNNING, WAITING_FOR_SLOTS, SINK_BLOCKED, SOURCE_BLOCKED, CHECKPOINTS_FAILING, WATERMARK_HELD,
            ROWS_LATE, ROWS_BAD, AWAITING_CHECKPOINT, NO_INPUT, ROWS_HELD]
        message: {type: string, description: "One sentence, with the remedy if there is one."}
        vertex: {type: string, description: The vertex that it is about.}
    Advice:
      type: object
      required: [taskmanagers, current-taskmanagers, slots, slots-per-taskmanager, jobs]
      properties:
        taskmanagers: {type: integer, description: How many the cluster needs.}
        current-taskmanagers: {type: integer, description: "How many it has, without those that are draining."}
        slots: {type: integer, description: How many slots the jobs need.}
        slots-per-taskmanager: {type: integer, description: What a new taskmanager is expected to bring.}
        jobs: {type: array, items: {$ref: "#/components/schemas/JobAdvice"}}
    JobAdvice:
      type: object
      required: [jid, slots, current-slots, reason, chains]
      properties:
        jid: {$ref: "#/components/schemas/JobId"}
        slots: {type: integer, description: How many the job needs.}
        current-slots: {type: integer, description: How many it runs on.}
        reason: {type: string, description: One sentence.}
        chains: {type: array, items: {$ref: "#/components/schemas/ChainAdvice"}, description: The latest measurement. It is empty until there is one.}
    ChainAdvice:
      type: object
      required: [id, parallelism, needed, true-rate, target-rate]
      properties:
        id: {type: string, description: The id of the chain's first vertex.}
        parallelism: {type: integer, description: What it had when it was measured.}
        needed: {type: integer, description: The parallelism that the target rate takes.}
        true-rate: {type: number, format: double, description: The records that one subtask takes in a second of work.}
        target-rate: {type: number, format: double, description: The records a second that it should take.}
        limit: {type: string, description: "Why more subtasks than `needed` would not help, if it could use the capacity."}

    TriggerId: {type: string, pattern: "^[0-9a-fA-F]{32}$"}
    GivenTriggerId:
      type: string
      nullable: true
      pattern: "^[0-9a-fA-F]{32}$"
      description: Repeating one starts nothing new. Without one, the gateway makes one up.
    SavepointFormat: {type: string, nullable: true, description: "Flink's `CANONICAL` or `NATIVE`. Neap has one format, and ignores it."}
    CheckpointRequest:
      type: object
      properties:
        checkpointType: {type: string, nullable: true, description: "Flink's `CONFIGURED`, `FULL` or `INCREMENTAL`. Every checkpoint is incremental; a savepoint is a full copy."}
        triggerId: {$ref: "#/components/schemas/GivenTriggerId"}
    SavepointRequest:
      type: object
      properties:
        target-directory: {type: string, nullable: true, description: "Defaults to the job's savepoint folder, then to the dispatcher's."}
        cancel-job: {type: boolean, nullable: true, description: "Stop the job at the savepoint, as CANCELED."}
        formatType: {$ref: "#/components/schemas/SavepointFormat"}
        triggerId: {$ref: "#/components/schemas/GivenTriggerId"}
    StopRequest:
      type: object
      properties:
        targetDirectory: {type: string, nullable: true, description: "Defaults to the job's savepoint folder, then to the dispatcher's."}
        drain: {type: boolean, nullable: true, description: Send the last watermark first. Such a savepoint is not meant to be resumed.}
        formatType: {$ref: "#/components/schemas/SavepointFormat"}
        triggerId: {$ref: "#/components/schemas/GivenTriggerId"}
    Triggered:
      type: object
      required: [request-id]
      properties:
        request-id: {$ref: "#/components/schemas/TriggerId"}
    QueueStatus:
      type: object
      required: [id]
      properties:
        id: {type: string, enum: [IN_PROGRESS, COMPLETED]}
    OperationInfo:
      type: object
      required: [status]
      properties:
        status: {$ref: "#/components/schemas/QueueStatus"}
        operation: {$ref: "#/components/schemas/OperationResult"}
    OperationResult:
      type: object
      description: Exactly one field is set.
      properties:
        location: {type: string, description: "The savepoint's folder, as a `file:` or `s3://` URL."}
        checkpointId: {type: integer, format: int64}
        failure-cause: {$ref: "#/components/schemas/FailureCause"}
    FailureCause:
      type: object
      required: [class, stack-trace, serialized-throwable]
      properties:
        class: {type: string}
        stack-trace: {type: string, description: The message.}
        serialized-throwable: {type: string, format: byte, description: "The same, in the form that Flink's Java client reads."}
    ExecutionResultInfo:
      type: object
      required: [status]
      properties:
        status: {$ref: "#/components/schemas/QueueStatus"}
        job-execution-result: {$ref: "#/components/schemas/ExecutionResult"}
    ExecutionResult:
      type: object
      required: [id, application-status, accumulator-results, net-runtime]
      properties:
        id: {$ref: "#/components/schemas/JobId"}
        application-status: {type: string, enum: [SUCCEEDED, CANCELED, FAILED]}
        accumulator-results: {$ref: "#/components/schemas/Empty"}
        net-runtime: {type: integer, format: int64}
        failure-cause: {$ref: "#/components/schemas/FailureCause"}
    ResourceRequirements:
      type: object
      additionalProperties: {$ref: "#/components/schemas/VertexRequirements"}
    VertexRequirements:
      type: object
      required: [parallelism]
      properties:
        parallelism: {$ref: "#/components/schemas/ParallelismBounds"}
    ParallelismBounds:
      type: object
      required: [lowerBound, upperBound]
      properties:
        lowerBound: {type: integer}
        upperBound: {type: integer}

    Exceptions:
      type: object
      required: [exceptionHistory]
      properties:
        exceptionHistory: {$ref: "#/components/schemas/ExceptionHistory"}
    ExceptionHistory:
      type: object
      required: [entries, truncated]
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/Exception"}}
        truncated: {type: boolean}
    Exception:
      type: object
      required: [exceptionName, stacktrace, timestamp]
      properties:
        exceptionName: {type: string, description: The kind of failure.}
        stacktrace: {type: string, description: The message.}
        timestamp: {type: integer, format: int64}
        taskName: {type: string, description: The id of the vertex that failed.}
        taskManagerId: {type: string}
        concurrentExceptions: {type: array, items: {$ref: "#/components/schemas/Exception"}}

    # The job file. Neap's own parser reads it, so that errors have line numbers; a test holds the two together.
    JobGraph:
      type: object
      description: "A job. Any value may hold `${name}`, which a parameter replaces."
      x-go-type: json.RawMessage
      required: [name, vertices]
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/JobScalar"}
        id: {$ref: "#/components/schemas/JobScalar"}
        params: {type: object, nullable: true, additionalProperties: {$ref: "#/components/schemas/JobScalar"}}
        config: {type: object, nullable: true, additionalProperties: {$ref: "#/components/schemas/JobScalar"}}
        vertices: {type: array, minItems: 1, items: {$ref: "#/components/schemas/JobVertex"}}
    JobScalar:
      description: Read as its source text, and typed by its field.
      anyOf: [{type: string}, {type: number}, {type: boolean}]
    JobScalars:
      description: One value, or a list of them.
      anyOf:
        - {$ref: "#/components/schemas/JobScalar"}
        - {type: array, minItems: 1, items: {$ref: "#/components/schemas/JobScalar"}}
    JobVertex:
      type: object
      required: [id]
      additionalProperties: false
      allOf:
        - oneOf:
            - {required: [source]}
            - {required: [transform]}
            - {required: [window]}
            - {required: [aggregate]}
            - {required: [dedupe]}
            - {required: [join]}
            - {required: [lookup]}
            - {required: [process]}
            - {required: [sink]}
        - anyOf: [{required: [source]}, {required: [join]}, {required: [input]}]
        - oneOf: [{required: [join, inputs]}, {not: {anyOf: [{required: [join]}, {required: [inputs]}]}}]
        - not: {required: [input, inputs]}
      properties:
        id: {$ref: "#/components/schemas/JobScalar"}
        input: {$ref: "#/components/schemas/JobScalars"}
        inputs:
          description: A join's two inputs by name, the left one first.
          type: object
          minProperties: 2
          maxProperties: 2
          additionalProperties: {$ref: "#/components/schemas/JobScalar"}
        parallelism:
          description: The bounds, or the upper one alone.
          anyOf:
            - {$ref: "#/components/schemas/JobScalar"}
            - type: object
              additionalProperties: false
              properties:
                min: {$ref: "#/components/schemas/JobScalar"}
                max: {$ref: "#/components/schemas/JobScalar"}
        max-parallelism: {$ref: "#/components/schemas/JobScalar"}
        slot-sharing-group: {$ref: "#/components/schemas/JobScalar"}
        source: {$ref: "#/components/schemas/JobSource"}
        transform: {$ref: "#/components/schemas/JobTransform"}
        window: {$ref: "#/components/schemas/JobWindow"}
        aggregate: {$ref: "#/components/schemas/JobAggregate"}
        dedupe: {$ref: "#/components/schemas/JobDedupe"}
        join: {$ref: "#/components/schemas/JobJoin"}
        lookup: {$ref: "#/components/schemas/JobLookup"}
        process: {$ref: "#/components/schemas/JobProcess"}
        sink: {$ref: "#/components/schemas/JobSink"}
    JobOnError:
      description: What becomes of a row that cannot be read or computed.
      type: string
      pattern: '^(fail|skip|route|.*\$\{.*)$'
    JobFormat:
      type: string
      pattern: '^(csv|json|.*\$\{.*)$'
    JobOptions:
      description: Settings that are handed to Go code.
      type: object
      nullable: true
      additionalProperties: {$ref: "#/components/schemas/JobScalar"}
    JobCustom:
      type: object
      description: Go code that the taskmanagers' binary has registered.
      required: [function]
      additionalProperties: false
      properties:
        function: {$ref: "#/components/schemas/JobScalar"}
        options: {$ref: "#/components/schemas/JobOptions"}
    JobTLS:
      type: object
      description: "Turns encryption on. Certificates and keys are PEM text, usually from `${secret:NAME}`."
      nullable: true
      anyOf: [{required: [cert, key]}, {not: {anyOf: [{required: [cert]}, {required: [key]}]}}]
      additionalProperties: false
      properties:
        ca: {$ref: "#/components/schemas/JobScalar"}
        cert: {$ref: "#/components/schemas/JobScalar"}
        key: {$ref: "#/components/schemas/JobScalar"}
        server-name: {$ref: "#/components/schemas/JobScalar"}
    JobNATSLogin:
      description: At most one kind of login.
      oneOf:
        - {required: [user, password]}
        - {required: [token], not: {required: [password]}}
        - {required: [credentials], not: {required: [password]}}
        - {required: [nkey], not: {required: [password]}}
        - not: {anyOf: [{required: [user]}, {required: [password]}, {required: [token]}, {required: [credentials]}, {required: [nkey]}]}
      not: {anyOf: [{required: [user, token]}, {required: [user, credentials]}, {required: [user, nkey]}]}
    JobSASL:
      type: object
      required: [mechanism, user, password]
      additionalProperties: false
      properties:
        mechanism: {$ref: "#/components/schemas/JobScalar"}
        user: {$ref: "#/components/schemas/JobScalar"}
        password: {$ref: "#/components/schemas/JobScalar"}
    JobSource:
      type: object
      description: Reads records.
      additionalProperties: false
      allOf:
        - oneOf: [{required: [file]}, {required: [jetstream]}, {required: [kafka]}, {required: [generator]}, {required: [custom]}]
        - oneOf: [{required: [columns]}, {required: [generator]}]
        - anyOf: [{required: [file]}, {required: [jetstream]}, {required: [kafka]}, {not: {required: [time-zone]}}]
      properties:
        file:
          type: object
          required: [path, format]
          additionalProperties: false
          properties:
            path: {$ref: "#/components/schemas/JobScalar"}
            format: {$ref: "#/components/schemas/JobFormat"}
            watch: {$ref: "#/components/schemas/JobScalar"}
            encoding: {$ref: "#/components/schemas/JobScalar"}
            delimiter: {$ref: "#/components/schemas/JobScalar"}
            decimal-mark: {$ref: "#/components/schemas/JobScalar"}
            header: {$ref: "#/components/schemas/JobScalar"}
            null-values: {$ref: "#/components/schemas/JobScalars"}
        jetstream:
          type: object
          required: [url, stream, format]
          allOf:
            - {$ref: "#/components/schemas/JobNATSLogin"}
            - anyOf:
                - {required: [partitions, subjects]}
                - not: {required: [partitions]}
                  properties:
                    subjects:
                      not: {anyOf: [{type: string, pattern: '\{partition\}'}, {type: array, items: {type: string, pattern: '\{partition\}'}}]}
          additionalProperties: false
          properties:
            stream: {$ref: "#/components/schemas/JobScalar"}
            subjects: {$ref: "#/components/schemas/JobScalars"}
            partitions: {$ref: "#/components/schemas/JobScalar"}
            format: {$ref: "#/components/schemas/JobFormat"}
            start: {$ref: "#/components/schemas/JobScalar"}
            max-size: {$ref: "#/components/schemas/JobScalar"}
            on-data-loss: {$ref: "#/components/schemas/JobScalar"}
            url: {$ref: "#/components/schemas/JobScalar"}
            user: {$ref: "#/components/schemas/JobScalar"}
            password: {$ref: "#/components/schemas/JobScalar"}
            token: {$ref: "#/components/schemas/JobScalar"}
            credentials: {$ref: "#/components/schemas/JobScalar"}
            nkey: {$ref: "#/components/schemas/JobScalar"}
            tls: {$ref: "#/components/schemas/JobTLS"}
        kafka:
          type: object
          required: [brokers, topics, format]
          additionalProperties: false
          properties:
            topics: {$ref: "#/components/schemas/JobScalars"}
            group: {$ref: "#/components/schemas/JobScalar"}
            discover: {$ref: "#/components/schemas/JobScalar"}
            format: {$ref: "#/components/schemas/JobFormat"}
            start: {$ref: "#/components/schemas/JobScalar"}
            max-size: {$ref: "#/components/schemas/JobScalar"}
            on-data-loss: {$ref: "#/components/schemas/JobScalar"}
            brokers: {$ref: "#/components/schemas/JobScalars"}
            sasl: {$ref: "#/components/schemas/JobSASL"}
            tls: {$ref: "#/components/schemas/JobTLS"}
        generator:
          type: object
          additionalProperties: false
          oneOf: [{required: [cars]}, {required: [sequence]}]
          properties:
            cars:
              type: object
              nullable: true
              additionalProperties: false
              properties:
                count: {$ref: "#/components/schemas/JobScalar"}
                seed: {$ref: "#/components/schemas/JobScalar"}
                readings: {$ref: "#/components/schemas/JobScalar"}
            sequence:
              type: object
              nullable: true
              additionalProperties: false
              properties:
                count: {$ref: "#/components/schemas/JobScalar"}
                splits: {$ref: "#/components/schemas/JobScalar"}
                select: {$ref: "#/components/schemas/JobScalars"}
        custom: {$ref: "#/components/schemas/JobCustom"}
        columns: {$ref: "#/components/schemas/JobScalars"}
        time-zone: {$ref: "#/components/schemas/JobScalar"}
        event-time:
          type: object
          required: [column]
          additionalProperties: false
          properties:
            column: {$ref: "#/components/schemas/JobScalar"}
            max-delay: {$ref: "#/components/schemas/JobScalar"}
            idle-timeout: {$ref: "#/components/schemas/JobScalar"}
            max-jump: {$ref: "#/components/schemas/JobScalar"}
        rate: {$ref: "#/components/schemas/JobScalar"}
        on-error: {$ref: "#/components/schemas/JobOnError"}
    JobTransform:
      type: object
      description: Filters rows, and computes columns.
      additionalProperties: false
      anyOf: [{required: [where]}, {required: [select]}]
      properties:
        where: {$ref: "#/components/schemas/JobScalar"}
        select: {$ref: "#/components/schemas/JobScalars"}
        on-error: {$ref: "#/components/schemas/JobOnError"}
    JobWindow:
      type: object
      description: Groups each key's records, and emits results when a window fires.
      additionalProperties: false
      allOf:
        - oneOf: [{required: [tumble]}, {required: [hop]}, {required: [session]}, {required: [global]}]
        - oneOf: [{required: [select]}, {required: [max-by]}, {required: [top]}]
        - anyOf: [{required: [tumble]}, {required: [hop]}, {not: {required: [offset]}}]
        - not: {required: [global, time]}
      properties:
        key-by: {$ref: "#/components/schemas/JobScalars"}
        tumble: {$ref: "#/components/schemas/JobScalar"}
        hop:
          type: object
          required: [size, slide]
          additionalProperties: false
          properties:
            size: {$ref: "#/components/schemas/JobScalar"}
            slide: {$ref: "#/components/schemas/JobScalar"}
        session: {$ref: "#/components/schemas/JobScalar"}
        global:
          type: object
          required: [trigger]
          additionalProperties: false
          properties:
            trigger:
              type: object
              additionalProperties: false
              oneOf: [{required: [count]}, {required: [delta]}]
              properties:
                count: {$ref: "#/components/schemas/JobScalar"}
                delta:
                  type: object
                  required: [of, threshold]
                  additionalProperties: false
                  properties:
                    of: {$ref: "#/components/schemas/JobScalar"}
                    threshold: {$ref: "#/components/schemas/JobScalar"}
            evictor:
              type: object
              additionalProperties: false
              oneOf: [{required: [time]}, {required: [count]}]
              properties:
                time: {$ref: "#/components/schemas/JobScalar"}
                count: {$ref: "#/components/schemas/JobScalar"}
            purge: {$ref: "#/components/schemas/JobScalar"}
        offset: {$ref: "#/components/schemas/JobScalar"}
        time: {type: string, pattern: '^(event|processing|.*\$\{.*)$'}
        select: {$ref: "#/components/schemas/JobScalars"}
        max-by: {$ref: "#/components/schemas/JobScalar"}
        top:
          type: object
          required: [limit, order-by]
          additionalProperties: false
          properties:
            limit: {$ref: "#/components/schemas/JobScalar"}
            order-by: {$ref: "#/components/schemas/JobScalars"}
            rank-as: {$ref: "#/components/schemas/JobScalar"}
        on-error: {$ref: "#/components/schemas/JobOnError"}
    JobAggregate:
      type: object
      description: Emits, for each record, aggregates of its key's records.
      required: [select]
      additionalProperties: false
      not: {required: [over, ttl]}
      properties:
        key-by: {$ref: "#/components/schemas/JobScalars"}
        over: {$ref: "#/components/schemas/JobScalar"}
        ttl: {$ref: "#/components/schemas/JobScalar"}
        select: {$ref: "#/components/schemas/JobScalars"}
        on-error: {$ref: "#/components/schemas/JobOnError"}
    JobDedupe:
      type: object
      description: Passes each key's first record.
      required: [key-by]
      additionalProperties: false
      properties:
        key-by: {$ref: "#/components/schemas/JobScalars"}
        ttl: {$ref: "#/components/schemas/JobScalar"}
        on-error: {$ref: "#/components/schemas/JobOnError"}
    JobJoin:
      type: object
      description: Pairs records that are near in event time.
      required: [condition, within, select]
      additionalProperties: false
      properties:
        type: {type: string, pattern: '^(inner|left|.*\$\{.*)$'}
        condition: {$ref: "#/components/schemas/JobScalar"}
        within:
          type: object
          required: [from, to]
          additionalProperties: false
          properties:
            from: {$ref: "#/components/schemas/JobScalar"}
            to: {$ref: "#/components/schemas/JobScalar"}
        select: {$ref: "#/components/schemas/JobScalars"}
        on-error: {$ref: "#/components/schemas/JobOnError"}
    JobLookup:
      type: object
      description: Adds columns from a table that comes with the job.
      required: [artifact, format, columns, key-by]
      additionalProperties: false
      properties:
        artifact: {$ref: "#/components/schemas/JobScalar"}
        format: {$ref: "#/components/schemas/JobFormat"}
        encoding: {$ref: "#/components/schemas/JobScalar"}
        delimiter: {$ref: "#/components/schemas/JobScalar"}
        decimal-mark: {$ref: "#/components/schemas/JobScalar"}
        header: {$ref: "#/components/schemas/JobScalar"}
        null-values: {$ref: "#/components/schemas/JobScalars"}
        time-zone: {$ref: "#/components/schemas/JobScalar"}
        columns: {$ref: "#/components/schemas/JobScalars"}
        key-by: {$ref: "#/components/schemas/JobScalars"}
        on-missing: {type: string, pattern: '^(keep|drop|error|.*\$\{.*)$'}
        on-error: {$ref: "#/components/schemas/JobOnError"}
    JobProcess:
      type: object
      description: Runs a Go function on each record.
      required: [function, columns]
      additionalProperties: false
      properties:
        function: {$ref: "#/components/schemas/JobScalar"}
        options: {$ref: "#/components/schemas/JobOptions"}
        key-by: {$ref: "#/components/schemas/JobScalars"}
        columns: {$ref: "#/components/schemas/JobScalars"}
        on-error: {$ref: "#/components/schemas/JobOnError"}
    JobSink:
      type: object
      description: Writes records.
      additionalProperties: false
      oneOf:
        - {required: [file]}
        - {required: [jetstream]}
        - {required: [kafka]}
        - {required: [postgres]}
        - {required: [print]}
        - {required: [discard]}
        - {required: [custom]}
      not: {required: [custom, delivery]}
      properties:
        delivery:
          type: string
          pattern: '^(exactly-once|at-least-once|.*\$\{.*)$'
        file:
          type: object
          required: [path, format]
          additionalProperties: false
          properties:
            path: {$ref: "#/components/schemas/JobScalar"}
            format: {$ref: "#/components/schemas/JobFormat"}
        jetstream:
          type: object
          required: [url, subject, format]
          allOf:
            - {$ref: "#/components/schemas/JobNATSLogin"}
          additionalProperties: false
          properties:
            subject: {$ref: "#/components/schemas/JobScalar"}
            format: {$ref: "#/components/schemas/JobFormat"}
            progress-bucket: {$ref: "#/components/schemas/JobScalar"}
            url: {$ref: "#/components/schemas/JobScalar"}
            user: {$ref: "#/components/schemas/JobScalar"}
            password: {$ref: "#/components/schemas/JobScalar"}
            token: {$ref: "#/components/schemas/JobScalar"}
            credentials: {$ref: "#/components/schemas/JobScalar"}
            nkey: {$ref: "#/components/schemas/JobScalar"}
            tls: {$ref: "#/components/schemas/JobTLS"}
        kafka:
          type: object
          required: [brokers, topic, format]
          additionalProperties: false
          properties:
            topic: {$ref: "#/components/schemas/JobScalar"}
            format: {$ref: "#/components/schemas/JobFormat"}
            key: {$ref: "#/components/schemas/JobScalar"}
            brokers: {$ref: "#/components/schemas/JobScalars"}
            sasl: {$ref: "#/components/schemas/JobSASL"}
            tls: {$ref: "#/components/schemas/JobTLS"}
        postgres:
          type: object
          required: [url, table]
          additionalProperties: false
          properties:
            url: {$ref: "#/components/schemas/JobScalar"}
            table: {$ref: "#/components/schemas/JobScalar"}
            upsert-key: {$ref: "#/components/schemas/JobScalars"}
            progress-table: {$ref: "#/components/schemas/JobScalar"}
            password: {$ref: "#/components/schemas/JobScalar"}
            tls: {$ref: "#/components/schemas/JobTLS"}
        print: {type: object, nullable: true, additionalProperties: false}
        discard: {type: object, nullable: true, additionalProperties: false}
        custom: {$ref: "#/components/schemas/JobCustom"}

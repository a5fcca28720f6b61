# What the AsyncAPI document says of Veche's own topics.
description: >-
  The Kafka topics that other services use. Delivery is at least once in both directions, so give every task and command an id.
  On Veche's own topics a value is one Protobuf message of the package `veche.v1`. Veche writes it bare, and reads it bare
  or in Confluent's framing. `x-protobuf` names the message and its file under `schemas/proto`, where every field is
  documented. The topics of the roles are internal, and are not described here.

# One with a `role` is read by that role's group, and the others are written.
topics:
  tasks:
    message: Task
    role: intake
    reply: results
    summary: Every accepted task ends in one result. That goes to its `reply_topic` instead, if it names one.
  task_commands:
    message: TaskCommand
    role: commands
    summary: Acts on a task that was sent earlier. Nothing answers the command itself.
  memory_commands:
    message: MemoryCommand
    role: memory
    reply: memory_events
    summary: Changes a tenant's memory. One event answers each command.
  results: { message: Result, summary: How each task ended. }
  critiques: { message: Critique, summary: The critic's review of each round. }
  memory_events: { message: MemoryEvent, summary: "The answers to commands, and each tenant's log of changes." }
  dead: { message: DeadLetter, summary: Messages that could never be handled. All tenants share this topic. }

components:
  schemas:
    protobuf:
      type: string
      format: binary
      description: At most `VECHE_KAFKA_MESSAGE_BYTES`, less room for the key and the headers.
    task_key:
      type: string
      description: The tenant, a slash and the task's id. In the tenant, `%` is written `%25` and `/` is written `%2F`.
    tenant_key:
      type: string
      description: The tenant, so that its messages stay in order.

  messages:
    Task:
      summary: A request for a decision. It needs an id, a tenant, and a question, an ask, facts or a task to follow. Any key will do.
      x-protobuf: { message: veche.v1.Task, file: veche/v1/task.proto }
      contentType: application/x-protobuf
      payload: { $ref: "#/components/schemas/protobuf" }
      headers:
        type: object
        properties:
          traceparent:
            type: string
            description: Optional. A W3C trace context for the task's spans to continue.
    TaskCommand:
      summary: Cancels a task, or says whether its result was right. A repeat takes effect once.
      x-protobuf: { message: veche.v1.TaskCommand, file: veche/v1/task_command.proto }
      contentType: application/x-protobuf
      payload: { $ref: "#/components/schemas/protobuf" }
      bindings:
        kafka:
          key: { $ref: "#/components/schemas/task_key" }
    MemoryCommand:
      summary: Adds, reviews, corrects or erases memories. The same id again takes effect once.
      x-protobuf: { message: veche.v1.MemoryCommand, file: veche/v1/memory_command.proto }
      contentType: application/x-protobuf
      payload: { $ref: "#/components/schemas/protobuf" }
      bindings:
        kafka:
          key: { $ref: "#/components/schemas/tenant_key" }
    Result:
      summary: The ending of a task. One that exceeds the broker's limit is cut, and marked `truncated`.
      description: It also has the task's headers, except for credentials and those that describe the task's own value.
      x-protobuf: { message: veche.v1.Result, file: veche/v1/result.proto }
      contentType: application/x-protobuf
      payload: { $ref: "#/components/schemas/protobuf" }
      headers:
        type: object
        properties:
          veche-digest:
            type: string
            description: |
              Identifies the content of the task that this answers, which tells the rejection of a reused id from the
              real result. Absent when the result stands for any content, as after an erasure.
      bindings:
        kafka:
          key: { $ref: "#/components/schemas/task_key" }
    Critique:
      summary: The claims that passed in one round, the objections, and the work sent back.
      x-protobuf: { message: veche.v1.Critique, file: veche/v1/critique.proto }
      contentType: application/x-protobuf
      payload: { $ref: "#/components/schemas/protobuf" }
      bindings:
        kafka:
          key: { $ref: "#/components/schemas/task_key" }
    MemoryEvent:
      summary: Receipts, or a run of changes. It holds no memory's text.
      x-protobuf: { message: veche.v1.MemoryEvent, file: veche/v1/memory_command.proto }
      contentType: application/x-protobuf
      payload: { $ref: "#/components/schemas/protobuf" }
      headers:
        type: object
        properties:
          veche-command:
            type: string
            description: On the answer to a command, the tenant and the command's id, joined as in a result's key.
      bindings:
        kafka:
          key: { $ref: "#/components/schemas/tenant_key" }
    DeadLetter:
      summary: A message that could never be handled, and why. It has the original's key.
      x-protobuf: { message: veche.v1.DeadLetter, file: veche/v1/dead_letter.proto }
      contentType: application/x-protobuf
      payload: { $ref: "#/components/schemas/protobuf" }

# Three values are required: image.repository, kafka.bootstrapServers and postgres.url.secret.
# The chart holds no credential. Each `secret` names an existing Secret in the release's namespace.

image:
  # Where you pushed the image that the Dockerfile builds.
  repository: ""
  # Empty means the chart's appVersion.
  tag: ""
  # Such as sha256:..., which then takes the tag's place.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets, for this image and the team's.
  pullSecrets: []

kafka:
  # host:port, separated by commas. KEDA connects from its own namespace, so give a Service's full name.
  bootstrapServers: ""
  # The start of every topic's and consumer group's name. One prefix serves one deployment, with all its teams.
  prefix: veche
  # Partitions of each new topic. No more pods than this can share a role's work.
  partitions: 12
  # Copies of each new topic. Null means three, or one for each broker where there are fewer.
  replication: null
  # Tenants that get topics of their own, on which no message can speak for another tenant. Each is a name, then
  # optionally the most trusted source that it may claim (user by default) and whether its tasks may assert facts:
  # acme, acme:tool or acme:operator:facts.
  tenantTopics: []
  # The only topics that a task may name as its reply_topic.
  replyTopics: []
  # The topics that teams' inputs may read, and those that they may reply on. `*` stands for any text. An empty list
  # allows those that the teams below use, so that `veche team activate` cannot reach any other.
  inputTopics: []
  inputResultsTopics: []
  # Encrypts the connection and checks the brokers' certificates.
  tls: true
  # The authorities to trust, in PEM. Without a secret, the system's.
  ca: { secret: "", key: ca.crt }
  # A Secret with tls.crt and tls.key, for mutual TLS.
  clientCertificate: { secret: "" }
  sasl:
    # Setting it turns SASL on.
    secret: ""
    usernameKey: username
    passwordKey: password
    # SCRAM-SHA-512, SCRAM-SHA-256 or PLAIN.
    mechanism: SCRAM-SHA-512
  # Setting tokenUrl logs in with OAUTHBEARER. sasl.secret then holds the client's id and secret.
  # The scopes have spaces between them, and the extensions are `name=value` with commas.
  oauth: { tokenUrl: "", scope: "", audience: "", extensions: "" }
  # Setting it logs in to Amazon MSK with the IAM role of serviceAccountName.
  awsRegion: ""
  # A TriggerAuthentication of your own, with all of KEDA's TLS and SASL parameters, in place of the chart's.
  # Scaling on lag needs one with oauth or awsRegion.
  kedaAuthentication: ""

# A schema registry with Confluent's API, for inputs and replies in Avro or Protobuf.
registry:
  url: ""
  # A Secret for basic authentication.
  login: { secret: "", usernameKey: username, passwordKey: password }
  # The authorities to trust, in PEM. Without a secret, the system's.
  ca: { secret: "", key: ca.crt }

postgres:
  # Holds postgresql://user:password@host:5432/database.
  url: { secret: "", key: uri }
  # verify-full, verify-ca, require or disable. An sslmode in the URL wins.
  sslMode: verify-full
  # The authorities to trust, in PEM. Without a secret, the system's.
  ca: { secret: "", key: ca.crt }
  # A Secret with tls.crt and tls.key, where the server wants a client certificate.
  clientCertificate: { secret: "" }

qdrant:
  # Such as https://qdrant.search:6333, of version 1.19 or later. Without a port it is 443 or 80.
  # Without a URL, each pod builds its own index from Postgres as scopes are used.
  url: ""
  apiKey: { secret: "", key: api-key }

model:
  # An OpenAI-compatible endpoint. Without it, roles answer by quotation and need no language model.
  url: ""
  # The model to ask. Required with url.
  name: ""
  apiKey: { secret: "", key: api-key }

mcp:
  # VECHE_MCP_SERVERS: the MCP servers whose tools teams may list. It holds their keys, so it comes from a Secret.
  servers: { secret: "", key: servers.json }
  # Their ports, which the NetworkPolicy opens when servers.secret is set.
  ports: [443]

# The authorities to trust for Qdrant, the model, MCP servers and the identity provider, in PEM. They replace the system's.
httpsCa: { secret: "", key: ca.crt }

tracing:
  # An OTLP/HTTP collector, such as http://collector.monitoring:4318.
  url: ""

# Set at most one of name, files, configMap and image. With none, the team is `research`.
team:
  # A bundled team (research, support, expenses or review), or a folder that you added to the image.
  name: ""
  # File names and their contents. A change replaces the pods, and a rollback restores the old team.
  files: {}
  # An existing ConfigMap. Pods read it when they start.
  configMap: ""
  # An image that has `cp`, and the team's folder at imagePath.
  image: ""
  imagePath: /team
  # For scaling on lag, each input's `topic` and `into`, as team.yaml has them. The chart reads them from `files` itself.
  inputs: {}
    # claims: { topic: expenses.claims }

# Further teams, by the name that tasks give as their `team`. Each sets one of name, files, configMap and image, as above.
# Removing one from here leaves it in force: retire it with `veche team retire --name NAME`.
teams: {}
  # expenses: { configMap: expenses-team }

# The Deployment that runs every role which no group names, and the defaults of each group.
worker:
  # Unused while autoscaling is on.
  replicas: 2
  resources:
    requests: { cpu: "1", memory: 1Gi }
    limits: { memory: 2Gi }
  autoscaling:
    # none, lag (KEDA, on the roles' consumer lag) or cpu (a HorizontalPodAutoscaler).
    mode: none
    minReplicas: 2
    maxReplicas: 12
    # The unsettled messages on one topic that call for one more pod. Steps in flight count.
    lagPerPod: 500
    # The share of the CPU request to aim for.
    cpuPercent: 80
  # How long a stopping pod may finish its steps. Its grace period is 20 seconds longer.
  drainSeconds: 25
  # How long a pod may take to load its team and reach its servers before it is restarted.
  startupSeconds: 300
  # How many pods, or what percentage, an eviction may take at once.
  maxUnavailable: 1
  # More VECHE_* settings and other variables, by name.
  env: {}
  # Secrets whose keys all become variables, such as those that a team's tools read.
  envSecrets: []
  # Containers that run beside Veche's, such as a database proxy. They start before it and stop after it, which needs
  # Kubernetes 1.29. One without a securityContext gets the chart's. The setup job has them too, as it has the next three.
  sidecars: []
  # Containers that run to their end before Veche's starts, once the sidecars are up.
  initContainers: []
  # More volumes of the pod, and more mounts of Veche's container.
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Empty spreads a Deployment's pods over nodes where it can.
  topologySpreadConstraints: []
  priorityClassName: ""

# A Deployment for each entry, with its `roles` and any value of `worker`. The roles are intake, planner, specialist,
# critic, synthesis, writeback, memory and auditor.
#
#   specialists:
#     roles: [specialist]
#     autoscaling: { mode: lag }
groups: {}

# The HTTP API, the console and MCP, behind a Service on port 8080. It also takes any value of `worker`.
api:
  enabled: false
  # none or cpu.
  autoscaling: { mode: none }

# Publishes the API, with TLS only, since requests carry keys.
ingress:
  # Setting it creates the Ingress.
  host: ""
  className: ""
  # A Secret with tls.crt and tls.key. Without one, the controller's default certificate.
  certificate: { secret: "" }
  # Have your controller allow bodies of 32 MiB and reads of 300 seconds, and pass event streams on unbuffered.
  annotations: {}

# The address at which people and agents reach the API. Empty means https:// and ingress.host.
publicUrl: ""

# Signing in with the company's identity provider. Keys keep working beside it.
oidc:
  # Exactly the `iss` of its tokens. Setting it turns this on.
  issuer: ""
  # What a token's `aud` may be, beside the public address and its /mcp.
  audiences: []
  # The console's client. Without one, the console takes only keys.
  clientId: ""
  # Unless that is a public client.
  clientSecret: { secret: "", key: client-secret }
  scopes: openid profile email
  # Set one: the tenant of everyone who signs in, or the claim that names each person's.
  tenant: ""
  tenantClaim: ""
  # The claim that is a person's `user`, and the one that lists their roles or groups.
  userClaim: sub
  rolesClaim: groups
  # What each role allows. A token with none of them is refused.
  roles: {}
    # support: { rights: [read], all_users: true }

setup:
  # A job applies migrations and creates topics before each install and upgrade. If it fails, no pod is replaced.
  enabled: true
  # The URL of the database's owner, for this job alone. The role in postgres.url then needs only data rights.
  postgresUrl: { secret: "", key: uri }
  # The name of that other role, to which the job grants them.
  grant: ""
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 512Mi }

# For every object and every pod. The chart's own labels, podLabels and podAnnotations win over them.
commonLabels: {}
commonAnnotations: {}

# An existing ServiceAccount. Veche does not call Kubernetes, so no token is mounted.
serviceAccountName: ""

# These two meet the restricted Pod Security Standard. On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: { type: RuntimeDefault }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

networkPolicy:
  enabled: true
  # Who may read /metrics, as NetworkPolicy peers.
  metricsFrom:
    - namespaceSelector: {}
  # Who may call the API. A load balancer outside the cluster needs an ipBlock. Nothing else gets in.
  apiFrom:
    - namespaceSelector: {}
  # Pods may reach DNS, the ports in the addresses above, mcp.ports, and what these rules allow.
  # A policy sees a pod's own port, so add that where a Service maps it, and any other port that brokers advertise.
  egress:
    - ports: [{ port: 5432 }]

monitoring:
  # A ServiceMonitor and a PrometheusRule. Both need the Prometheus Operator.
  serviceMonitor: false
  alerts: false
  # The labels by which your Prometheus selects them, such as `release: kube-prometheus-stack`.
  labels: {}
  scrapeInterval: 30s
  # Where your people can read docs/guides/runbook.md. Each alert links to its entry.
  runbookUrl: docs/guides/runbook.md
  # A ConfigMap with the dashboards, and the labels by which Grafana's sidecar finds it.
  dashboards: false
  dashboardLabels: { grafana_dashboard: "1" }

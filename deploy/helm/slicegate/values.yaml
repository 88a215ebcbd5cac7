image:
  # Where you pushed the image of deploy/container/Dockerfile.
  repository: slicegate
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# 0 stops the daemon. More than 1 needs NATS, through which replicas share their replay windows.
replicas: 1

# Give urls or urlSecret to run as a cluster, on your NATS 2.11 or later, with JetStream and
# `sync_interval: always`. Also set daemon.retention-size; see docs/kubernetes.md.
nats:
  # Such as [nats://nats.nats.svc:4222].
  urls: []
  # For URLs that hold a password or token: a Secret with "url", which has commas between them.
  urlSecret: ""
  # A Secret with "nats.creds", a user's JWT and seed.
  credentialsSecret: ""
  # A Secret with "ca.crt": use TLS, and trust that authority.
  caSecret: ""
  # A Secret with "tls.crt" and "tls.key", for servers that ask for a certificate.
  clientSecret: ""
  # In place of the daemon, run a Job that moves its volume's data into a new cluster.
  migrate: false

# Only for a cluster.
disruptionBudget:
  enabled: true
  # How many replicas may be evicted at once: a number, or a share such as 25%.
  maxUnavailable: 1

# Options of `slicegate serve`, without their dashes. The chart sets the paths and the addresses,
# and a single daemon's retention-size is half of persistence.size unless you give it.
daemon:
  # Clusters share hardware, where lookup tables can leak keys through the cache.
  constant-time: true
  # "auto" would count the node's cores, not the pod's share of them.
  workers: 2
  udp-threads: 1
  log-format: json

# "[::]" takes IPv6 as well.
listenAddress: 0.0.0.0

# Only for a single daemon.
persistence:
  # Kubernetes fixes these at the first install.
  size: 20Gi
  storageClass: ""
  # A claim of your own, instead of the two above.
  existingClaim: ""

# The chart makes each of these three Secrets once and keeps it, unless you name your own.
# Name your own if you render without a cluster, as `helm template` and Argo CD do.
sealingKey:
  # With the key "sealing.key".
  existingSecret: ""
bootstrapToken:
  # With the key "token".
  existingSecret: ""
tls:
  # With "tls.crt" and "tls.key", and for forwarders and the load test "ca.crt".
  existingSecret: ""
  # More DNS names and addresses for the chart's own certificate.
  extraNames: []
  extraAddresses: []
  # A Secret with "ca.crt": clients must show a certificate that it signed.
  clientCaSecret: ""
  # Serve plain gRPC, since a service mesh encrypts it.
  providedByMesh: false

# Each also takes nodePort, loadBalancerSourceRanges and ipFamilyPolicy.
services:
  udp:
    type: ClusterIP
    port: 5790
    annotations: {}
    # For NodePort and LoadBalancer. Local keeps the senders' addresses.
    externalTrafficPolicy: Local
  grpc:
    type: ClusterIP
    port: 5791
    annotations: {}
    externalTrafficPolicy: Cluster

# Enough for a million devices. There is no CPU limit, since a throttled daemon drops datagrams.
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {memory: 2Gi}

# Most runtimes' default forbids io_uring, and the daemon then uses recvmmsg.
seccompProfile:
  type: RuntimeDefault

# How long the daemon may take to answer what it has taken in, hand over, and write a checkpoint.
stopSeconds: 60

networkPolicy:
  enabled: true
  # Who may reach each port, as NetworkPolicy peers. An empty list admits nobody.
  udpFrom:
    - ipBlock: {cidr: 0.0.0.0/0}
    - ipBlock: {cidr: "::/0"}
    - namespaceSelector: {}
  grpcFrom:
    - podSelector: {}
  metricsFrom:
    - podSelector: {}
  # A cluster may reach DNS, and NATS on these ports and those of nats.urls.
  natsPorts: [4222]
  # Peers to which those ports are confined, if any.
  natsOnlyTo: []
  # The daemon opens no other connections, but a mesh's sidecar does.
  egress: []

# For the Prometheus Operator. Admit its namespace in networkPolicy.metricsFrom.
serviceMonitor:
  enabled: false
  interval: 15s
  # The label `job`, which must contain "slicegate". Empty means slicegate/NAMESPACE/RELEASE.
  jobName: ""
  labels: {}

# Each entry runs `slicegate forward`, which delivers messages to an MQTT broker or a webhook.
# docs/kubernetes.md lists all of an entry's values.
forwarders: []
#  - name: home
#    url: mqtts://slicegate@broker.example
#    # With the key "token".
#    tokenSecret: home-token
#    # With the key "password".
#    passwordSecret: home-broker
#    downlinks: true
#  - name: billing
#    url: https://billing.example/readings
#    tokenSecret: billing-token
#    # With the key "secret".
#    signingSecret: billing-webhook
#    groups: [meters]
#    shards: 4

# A Job that `helm test` runs. Its devices have keys that anyone can compute, and are deleted at its
# end; their messages reach your subscribers.
loadTest:
  enabled: false
  # Options of slicegate-loadgen, without their dashes.
  options:
    devices: 10k
    rate: 10k
    bundle: 32
    duration: 30s
  # A Secret with "tls.crt" and "tls.key", if tls.clientCaSecret is set.
  clientSecret: ""
  deadlineSeconds: 600
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 2Gi}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
# If this is empty, replicas prefer different nodes.
affinity: {}

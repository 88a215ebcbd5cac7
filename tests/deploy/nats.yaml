apiVersion: v1
kind: ConfigMap
metadata:
  name: nats
data:
  nats.conf: |
    server_name: $POD
    http_port: 8222
    jetstream { store_dir: /data, sync_interval: always }
    authorization { token: $TOKEN }
    tls { cert_file: /tls/tls.crt, key_file: /tls/tls.key, ca_file: /tls/ca.crt, verify: true }
    cluster {
      name: check
      port: 6222
      routes: ["nats://nats-0.nats:6222", "nats://nats-1.nats:6222", "nats://nats-2.nats:6222"]
    }
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: nats}
  ports: [{port: 4222}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  replicas: 3
  serviceName: nats
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: nats}
  template:
    metadata:
      labels: {app: nats}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: nats
          image: localhost/nats:check
          imagePullPolicy: Never
          args: [--config, /config/nats.conf]
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: nats, key: token}}}
          readinessProbe:
            httpGet: {path: /healthz, port: 8222}
            periodSeconds: 1
          # As much as a replica, so that none starves the other.
          resources:
            requests: {cpu: 100m}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: tls, mountPath: /tls}
            - {name: data, mountPath: /data, subPathExpr: $(POD)}
      volumes:
        - {name: config, configMap: {name: nats}}
        - {name: tls, secret: {secretName: nats}}
        - {name: data, hostPath: {path: /var/lib/disk}}

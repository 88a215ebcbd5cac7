{{- $policy := .Values.networkPolicy }}
{{- /* A forwarder exits if it cannot reach the daemon at its start, so it stops with the daemon. */}}
{{- $hasDaemon := and .Values.replicas (not (.Values.nats).migrate) }}
{{- range $forwarder := .Values.forwarders }}
{{- $shards := $forwarder.shards | default 1 | int }}
{{- $selector := include "slicegate.forwarderSelector" (list $ $forwarder) | fromYaml }}
{{- /*
Each shard has a StatefulSet of one pod. Unlike a Deployment, that starts no pod until the old one has
gone. With one StatefulSet for all shards, an unready shard would hold up the others' update.
*/}}
{{- range $shard := until $shards }}
{{- $labels := merge (dict "slicegate/shard" (toString $shard)) $selector }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "slicegate.forwarderMetadata" (list $ $forwarder (printf "-%d" $shard)) | nindent 2 }}
  annotations:
    slicegate/shards: {{ quote $shards }}
spec:
  replicas: {{ if and $hasDaemon (not $forwarder.paused) }}1{{ else }}0{{ end }}
  serviceName: {{ include "slicegate.name" $ }}-forwarders
  # OrderedReady would not replace a pod that a wrong URL keeps from becoming ready.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{ toJson $labels }}
  template:
    metadata:
      labels: {{ merge (dict) $labels $.Values.podLabels | toJson }}
      annotations: {{ toJson $.Values.podAnnotations }}
    spec:
      {{- include "slicegate.pod" $ | nindent 6 }}
      {{- with $.Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      containers:
        - name: forwarder
          {{- include "slicegate.container" $ | nindent 10 }}
          args: {{ include "slicegate.forwarderArguments" (list $ $forwarder $shard) }}
          ports:
            - {name: metrics, containerPort: 5792, protocol: TCP}
          # /healthz answers while the target or the daemon is down, which no restart would mend.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          {{- with $forwarder.resources }}
          resources: {{ toJson . }}
          {{- else }}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 256Mi}
          {{- end }}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            {{- if $forwarder.deadLettersClaim }}
            - {name: dead-letters, mountPath: /data}
            {{- end }}
      volumes:
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- range include "slicegate.forwarderFiles" (list $ $forwarder) | fromJsonArray }}
              {{- include "slicegate.secretFile" (rest .) | nindent 14 }}
              {{- end }}
        {{- with $forwarder.deadLettersClaim }}
        - name: dead-letters
          persistentVolumeClaim: {claimName: {{ quote . }}}
        {{- end }}
{{- end }}
{{- if $policy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "slicegate.forwarderMetadata" (list $ $forwarder "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ toJson $selector }}
  policyTypes: [Ingress, Egress]
  {{- with $policy.metricsFrom }}
  ingress:
    - ports: [{port: 5792, protocol: TCP}]
      from: {{ toJson . }}
  {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 5791, protocol: TCP}]
      to:
        - podSelector:
            matchLabels:
              {{- include "slicegate.selector" (list $ "daemon") | nindent 14 }}
    {{- range $forwarder.egress }}
    - {{ toJson . }}
    {{- else }}
    - ports: [{port: {{ include "slicegate.portOfUrl" $forwarder.url }}, protocol: TCP}]
    {{- end }}
    {{- range $policy.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}

{{- if .Values.forwarders }}
---
# Lists the forwarders for Prometheus, which must also see those that are not ready.
apiVersion: v1
kind: Service
metadata:
  {{- include "slicegate.metadata" (list . "-forwarders" "forwarder") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "slicegate.selector" (list . "forwarder") | nindent 4 }}
  ports:
    - {name: metrics, port: 5792, targetPort: metrics, protocol: TCP}
{{- if .Values.serviceMonitor.enabled }}
{{- $metadata := include "slicegate.metadata" (list . "-forwarders" "forwarder") | fromYaml }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge $metadata (dict "labels" .Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "slicegate.selector" (list . "forwarder") | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      relabelings:
        # The alert rules tell forwarders from daemons by the start of the job's name.
        - action: replace
          targetLabel: job
          replacement: {{ printf "slicegate-forward/%s/%s" .Release.Namespace .Release.Name | quote }}
        # Unlike its address, a pod's name says which forwarder it is, and survives a restart.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_name]
          targetLabel: instance
{{- end }}
{{- end }}

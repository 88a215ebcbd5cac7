{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "slicegate.metadata" (list . "" "daemon") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "slicegate.selector" (list . "daemon") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if include "slicegate.cluster" . }}
  egress:
    {{- include "slicegate.natsEgress" . | trim | nindent 4 }}
    {{- range $policy.egress }}
    - {{ toJson . }}
    {{- end }}
  {{- else }}
  egress: {{ toJson $policy.egress }}
  {{- end }}
  ingress:
    {{- /* To Kubernetes a rule with no peers admits everyone, so such a rule is left out. */}}
    {{- with $policy.udpFrom }}
    - ports: [{port: 5790, protocol: UDP}]
      from: {{ toJson . }}
    {{- end }}
    {{- with $policy.grpcFrom }}
    - ports: [{port: 5791, protocol: TCP}]
      from: {{ toJson . }}
    {{- end }}
    {{- with $policy.metricsFrom }}
    - ports: [{port: 5792, protocol: TCP}]
      from: {{ toJson . }}
    {{- end }}
    {{- if .Values.forwarders }}
    - ports: [{port: 5791, protocol: TCP}]
      from:
        - podSelector:
            matchLabels:
              {{- include "slicegate.selector" (list . "forwarder") | nindent 14 }}
    {{- end }}
    {{- if .Values.loadTest.enabled }}
    - ports: [{port: 5790, protocol: UDP}, {port: 5791, protocol: TCP}]
      from:
        - podSelector:
            matchLabels:
              {{- include "slicegate.selector" (list . "load-test") | nindent 14 }}
    {{- end }}
{{- end }}

{{- $budget := .Values.disruptionBudget | default dict }}
{{- if and (include "slicegate.cluster" .) (not .Values.nats.migrate) (dig "enabled" true $budget) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "slicegate.metadata" (list . "" "daemon") | nindent 2 }}
spec:
  maxUnavailable: {{ $budget.maxUnavailable | default 1 | toJson }}
  # All are unready while NATS is away, and that must not keep nodes from being drained.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "slicegate.selector" (list . "daemon") | nindent 6 }}
{{- end }}

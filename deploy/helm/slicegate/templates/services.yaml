{{- range $name, $service := .Values.services }}
apiVersion: v1
kind: Service
metadata:
  {{- include "slicegate.metadata" (list $ (print "-" $name) $name) | nindent 2 }}
  annotations: {{ toJson $service.annotations }}
spec:
  type: {{ $service.type }}
  {{- if ne $service.type "ClusterIP" }}
  externalTrafficPolicy: {{ $service.externalTrafficPolicy }}
  {{- end }}
  {{- with pick $service "loadBalancerSourceRanges" "ipFamilyPolicy" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  selector:
    {{- include "slicegate.selector" (list $ "daemon") | nindent 4 }}
    {{- if not (include "slicegate.cluster" $) }}
    # A second pod, from `kubectl scale`, would have no devices and must get no traffic.
    statefulset.kubernetes.io/pod-name: {{ include "slicegate.name" $ }}-0
    {{- end }}
  ports:
    - name: {{ $name }}
      protocol: {{ eq $name "udp" | ternary "UDP" "TCP" }}
      port: {{ $service.port }}
      targetPort: {{ $name }}
      {{- with $service.nodePort }}
      nodePort: {{ . }}
      {{- end }}
---
{{- end }}
# Reaches a pod even while it is not ready, as on a full disk.
apiVersion: v1
kind: Service
metadata:
  {{- include "slicegate.metadata" (list . "-pods" "pods") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "slicegate.selector" (list . "daemon") | nindent 4 }}
  ports:
    - {name: grpc, port: 5791, targetPort: grpc, protocol: TCP}
    - {name: metrics, port: 5792, targetPort: metrics, protocol: TCP}

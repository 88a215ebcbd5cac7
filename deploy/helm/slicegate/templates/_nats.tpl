{{/*
`helm upgrade --reuse-values` brings no new defaults to an older release, so any value that only a
cluster uses may be missing. Hence the brackets in (.Values.nats).urls, and each `default`.
*/}}

{{/* The cluster's name, or nothing for a single daemon. */}}
{{- define "slicegate.cluster" -}}
{{- if or (.Values.nats).urls (.Values.nats).urlSecret -}}
{{ get .Values.daemon "cluster-name" | default "slicegate" }}
{{- end -}}
{{- end }}

{{/* The single daemon's claim. */}}
{{- define "slicegate.claim" -}}
{{ .Values.persistence.existingClaim | default (printf "data-%s-0" (include "slicegate.name" .)) }}
{{- end }}

{{- define "slicegate.natsFlags" -}}
{{- with .Values.nats.urls }}
- {{ print "--nats-url=" (join "," .) | quote }}
{{- end }}
{{- if .Values.nats.credentialsSecret }}
- --nats-credentials=/secrets/nats.creds
{{- end }}
{{- if .Values.nats.caSecret }}
- --nats-ca=/secrets/nats-ca.crt
{{- end }}
{{- if .Values.nats.clientSecret }}
- --nats-cert=/secrets/nats.crt
- --nats-key=/secrets/nats.key
{{- end }}
{{- end }}

{{/* The sources of the files that those flags name. */}}
{{- define "slicegate.natsFiles" -}}
{{- with .Values.nats.credentialsSecret }}
{{ include "slicegate.secretFile" (list . "nats.creds" "nats.creds") }}
{{- end }}
{{- with .Values.nats.caSecret }}
{{ include "slicegate.secretFile" (list . "ca.crt" "nats-ca.crt") }}
{{- end }}
{{- with .Values.nats.clientSecret }}
{{ include "slicegate.secretFile" (list . "tls.crt" "nats.crt") }}
{{ include "slicegate.secretFile" (list . "tls.key" "nats.key") }}
{{- end }}
{{- end }}

{{- define "slicegate.environment" -}}
# Below the volume's root, so that the daemon makes it, private to its owner.
- {name: SLICEGATE_DATA, value: /data/slicegate}
{{- with (.Values.nats).urlSecret }}
- name: SLICEGATE_NATS_URL
  valueFrom:
    secretKeyRef: {name: {{ quote . }}, key: url}
{{- end }}
{{- end }}

{{/* The NetworkPolicy's rules for reaching NATS, and for finding it by name. */}}
{{- define "slicegate.natsEgress" -}}
{{- $ports := list }}
{{- range .Values.networkPolicy.natsPorts | default (list 4222) }}
{{- $ports = append $ports (int .) }}
{{- end }}
{{- range .Values.nats.urls }}
{{- $ports = append $ports (regexFind ":[0-9]+$" . | trimPrefix ":" | default "4222" | atoi) }}
{{- end }}
- ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
- ports:
    {{- range uniq $ports }}
    - {port: {{ . }}, protocol: TCP}
    {{- end }}
  {{- with .Values.networkPolicy.natsOnlyTo }}
  to: {{ toJson . }}
  {{- end }}
{{- end }}

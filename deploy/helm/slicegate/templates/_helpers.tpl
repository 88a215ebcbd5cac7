{{/* Short enough for the suffixes that the chart and the StatefulSet controller add. */}}
{{- define "slicegate.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-slicegate") (contains "slicegate" .Release.Name) -}}
{{- if gt (len $name) 47 -}}
{{- $name = printf "%s-%s" (trunc 38 $name) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{/* The labels that never change. Takes the context and a component. */}}
{{- define "slicegate.selector" -}}
app.kubernetes.io/name: slicegate
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the context, a suffix for the name, and a component. */}}
{{- define "slicegate.metadata" -}}
{{- $top := first . -}}
name: {{ include "slicegate.name" $top }}{{ index . 1 }}
namespace: {{ $top.Release.Namespace | quote }}
labels:
  {{- include "slicegate.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $top.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $top.Release.Service }}
  helm.sh/chart: {{ $top.Chart.Name }}-{{ $top.Chart.Version }}
{{- end }}

{{- define "slicegate.sealingKeySecret" -}}
{{ .Values.sealingKey.existingSecret | default (print (include "slicegate.name" .) "-sealing-key") }}
{{- end }}

{{- define "slicegate.tokenSecret" -}}
{{ .Values.bootstrapToken.existingSecret | default (print (include "slicegate.name" .) "-token") }}
{{- end }}

{{- define "slicegate.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (print (include "slicegate.name" .) "-tls") }}
{{- end }}

{{/* A source of a projected volume. Takes a Secret's name, its key, and a file name. */}}
{{- define "slicegate.secretFile" -}}
- secret:
    name: {{ first . | quote }}
    items: [{key: {{ index . 1 }}, path: {{ last . }}}]
{{- end }}

{{/* A map as a list of flags. JSON, unlike print, does not turn a million into 1e+06. */}}
{{- define "slicegate.flags" -}}
{{- range $name, $value := . }}
- {{ printf "--%s=%s" $name (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
{{- end }}
{{- end }}

{{- define "slicegate.halfOfVolume" -}}
{{- $size := .Values.persistence.size -}}
{{- $mebibytes := get (dict "Mi" 1 "Gi" 1024 "Ti" 1048576) (trunc -2 $size) -}}
{{ div (mul (regexFind "^[0-9]+" $size | atoi) $mebibytes) 2 }}MiB
{{- end }}

{{/* What all of the chart's pods have in common. */}}
{{- define "slicegate.pod" -}}
automountServiceAccountToken: false
# Service links would fill the environment with SLICEGATE_ variables.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {{ toJson .Values.seccompProfile }}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{- define "slicegate.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Each template here takes the context and one entry of `forwarders`, unless it says otherwise. */}}

{{/*
Takes a suffix as well. A StatefulSet's name has at most 52 characters, since the controller puts it
in a label with a hash.
*/}}
{{- define "slicegate.forwarderName" -}}
{{- $name := printf "%s-forward-%s" (include "slicegate.name" (first .)) (index . 1).name -}}
{{- if gt (len $name) 48 -}}
{{- $name = printf "%s-%s" (trunc 39 $name) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{ $name }}{{ last . }}
{{- end }}

{{- define "slicegate.forwarderSelector" -}}
{{ include "slicegate.selector" (list (first .) "forwarder") }}
slicegate/forwarder: {{ (index . 1).name | quote }}
{{- end }}

{{/* Takes a suffix for the name as well. */}}
{{- define "slicegate.forwarderMetadata" -}}
{{- $metadata := include "slicegate.metadata" (list (first .) "" "forwarder") | fromYaml -}}
{{- $_ := set $metadata "name" (include "slicegate.forwarderName" .) -}}
{{- $_ := set $metadata.labels "slicegate/forwarder" (index . 1).name -}}
{{ toYaml $metadata }}
{{- end }}

{{/* A JSON list with the flag, the Secret, its key and the file name of each secret file. */}}
{{- define "slicegate.forwarderFiles" -}}
{{- $top := first . -}}
{{- $forwarder := last . -}}
{{- $daemonCa := $top.Values.tls.providedByMesh | ternary "" (include "slicegate.tlsSecret" $top) -}}
{{- $files := list -}}
{{- range list
  (list "token-file" $forwarder.tokenSecret "token" "token")
  (list "ca" $daemonCa "ca.crt" "ca.crt")
  (list "client-cert" $forwarder.clientSecret "tls.crt" "client.crt")
  (list "client-key" $forwarder.clientSecret "tls.key" "client.key")
  (list "password-file" $forwarder.passwordSecret "password" "password")
  (list "secret-file" $forwarder.signingSecret "secret" "secret")
  (list "header-file" $forwarder.headersSecret "headers" "headers")
  (list "target-ca" $forwarder.targetCaSecret "ca.crt" "target-ca.crt")
  (list "target-cert" $forwarder.targetClientSecret "tls.crt" "target.crt")
  (list "target-key" $forwarder.targetClientSecret "tls.key" "target.key") -}}
{{- if index . 1 }}{{ $files = append $files . }}{{ end -}}
{{- end -}}
{{ toJson $files }}
{{- end }}

{{/* The container's arguments, as a JSON list. Takes the shard's index as well. */}}
{{- define "slicegate.forwarderArguments" -}}
{{- $top := first . -}}
{{- $forwarder := index . 1 -}}
{{- $shard := last . -}}
{{- $shards := $forwarder.shards | default 1 | int -}}
{{- $words := list "forward" $forwarder.url
  (print "--consumer=" ($forwarder.consumer | default $forwarder.name))
  (printf "--server=%s-grpc.%s.svc:%d" (include "slicegate.name" $top) $top.Release.Namespace (int $top.Values.services.grpc.port))
  (printf "--metrics=%s:5792" $top.Values.listenAddress) -}}

{{- range $value, $flag := dict "serverName" "server-name" "timeout" "timeout" "topic" "topic"
  "downlinkTopic" "downlink-topic" "mqttVersion" "mqtt-version" "username" "username"
  "clientId" "client-id" "batch" "batch" -}}
{{- with get $forwarder $value }}{{ $words = append $words (printf "--%s=%v" $flag .) }}{{ end -}}
{{- end -}}
{{- range $forwarder.groups }}{{ $words = append $words (print "--group=" .) }}{{ end -}}
{{- range $name, $value := $forwarder.headers -}}
{{- $words = append $words (printf "--header=%s: %s" $name $value) -}}
{{- end -}}
{{- range include "slicegate.forwarderFiles" (list $top $forwarder) | fromJsonArray -}}
{{- $words = append $words (printf "--%s=/secrets/%s" (first .) (last .)) -}}
{{- end -}}

{{- if $top.Values.tls.providedByMesh }}{{ $words = append $words "--plaintext" }}{{ end -}}
{{- if gt $shards 1 }}{{ $words = append $words (printf "--shard=%d/%d" $shard $shards) }}{{ end -}}
{{- if $forwarder.skipHistory }}{{ $words = append $words "--from=now" }}{{ end -}}
{{- if $forwarder.details }}{{ $words = append $words "--details" }}{{ end -}}
{{- if $forwarder.downlinks }}{{ $words = append $words "--downlinks" }}{{ end -}}
{{- if $forwarder.deadLettersClaim -}}
{{- $words = append $words (printf "--dead-letters=/data/%s-%d.jsonl" $forwarder.name $shard) -}}
{{- end -}}

{{- /* Kubernetes expands $(NAME) in an argument, and turns $$ into $. */ -}}
{{ toJson $words | replace "$" "$$" }}
{{- end }}

{{/* Takes only a URL, and gives its port. */}}
{{- define "slicegate.portOfUrl" -}}
{{- $defaults := dict "mqtt" "1883" "mqtts" "8883" "http" "80" "https" "443" -}}
{{- $given := regexFind "^[a-z]+://[^/?#]+" . | regexFind ":[0-9]+$" | trimPrefix ":" -}}
{{ $given | default (get $defaults (regexFind "^[a-z]+" .)) | atoi }}
{{- end }}

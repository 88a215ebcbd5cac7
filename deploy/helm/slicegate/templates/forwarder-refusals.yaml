{{/* Forwarders that are well formed and cannot work. A schema could not say why. */}}
{{- $tls := .Values.tls }}
{{- $names := dict }}
{{- $readers := dict }}
{{- range $forwarder := .Values.forwarders }}
{{- $this := printf "forwarder %s: " .name }}
{{- if hasKey $names .name }}
{{- fail (printf "two forwarders have the name %s" .name) }}
{{- end }}
{{- $_ := set $names .name true }}

{{- if not .tokenSecret }}
{{- fail (print $this "set tokenSecret to a Secret whose key \"token\" holds a token with the role read, and for downlinks also send") }}
{{- end }}
{{- $consumer := .consumer | default .name }}
{{- with get $readers $consumer }}
{{- fail (printf "%sforwarder %s has the consumer %s too, so each could skip what the other has delivered" $this . $consumer) }}
{{- end }}
{{- $_ := set $readers $consumer .name }}

{{- if regexMatch "^[a-z]+://[^/?#]*:[^/?#]*@" .url }}
{{- fail (print $this "a password in the url would show in the pod's arguments: use passwordSecret, or headersSecret for a webhook") }}
{{- end }}
{{- range $name, $_ := .headers }}
{{- if has (lower $name) (list "authorization" "proxy-authorization" "cookie") }}
{{- fail (printf "%sthe header %s would show in the pod's arguments: put it in headersSecret" $this $name) }}
{{- end }}
{{- end }}

{{- $isMqtt := hasPrefix "mqtt" .url }}
{{- $forMqtt := list "topic" "downlinks" "downlinkTopic" "mqttVersion" "username" "passwordSecret" "clientId" }}
{{- range ternary (list "batch" "headers" "headersSecret" "signingSecret") $forMqtt $isMqtt }}
{{- if get $forwarder . }}
{{- fail (printf "%s%s is only for %s" $this . (ternary "a webhook" "MQTT" $isMqtt)) }}
{{- end }}
{{- end }}
{{- if and .downlinkTopic (not .downlinks) }}
{{- fail (print $this "downlinkTopic needs downlinks=true") }}
{{- end }}
{{- if and .passwordSecret (not .username) (not (regexMatch "^[a-z]+://[^/?#]+@" .url)) }}
{{- fail (print $this "passwordSecret needs a username") }}
{{- end }}
{{- if and (or .targetCaSecret .targetClientSecret) (not (regexMatch "^(mqtts|https):" .url)) }}
{{- fail (print $this "targetCaSecret and targetClientSecret need a url with mqtts:// or https://") }}
{{- end }}

{{- if and $tls.clientCaSecret (not .clientSecret) }}
{{- fail (print $this "with tls.clientCaSecret, it needs a certificate: set clientSecret") }}
{{- end }}
{{- if and $tls.providedByMesh (or .clientSecret .serverName) }}
{{- fail (print $this "tls.providedByMesh turns the daemon's TLS off, so clientSecret and serverName would do nothing") }}
{{- end }}

{{- /* Pods that divide the devices differently would overlap. A render without a cluster sees none. */}}
{{- $first := lookup "apps/v1" "StatefulSet" $.Release.Namespace (include "slicegate.forwarderName" (list $ . "-0")) }}
{{- $shards := .shards | default 1 | int | toString }}
{{- $was := dig "metadata" "annotations" "slicegate/shards" $shards $first }}
{{- if and (ne $was $shards) (or (dig "spec" "replicas" 0 $first) (dig "status" "replicas" 0 $first)) }}
{{- fail (printf "%sit runs with %s shards: to change that, first upgrade with only paused=true, and wait for its pods to go" $this $was) }}
{{- end }}
{{- end }}

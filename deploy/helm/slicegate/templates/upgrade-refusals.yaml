{{/*
Changes that would leave the release's data behind, and serve from nothing. A render without a
cluster sees none of this, but Kubernetes itself refuses to add or remove a StatefulSet's claims.
*/}}
{{- $name := include "slicegate.name" . }}
{{- $cluster := include "slicegate.cluster" . }}
{{- $pods := lookup "apps/v1" "StatefulSet" .Release.Namespace $name }}
{{- $was := dig "metadata" "annotations" "slicegate/cluster" "" $pods }}
{{- $running := or (dig "spec" "replicas" 0 $pods) (dig "status" "replicas" 0 $pods) }}

{{- if not $cluster }}
{{- if $was }}
{{- fail (printf "this release's data is in the cluster %s, and a single daemon would start without it: set nats.urls or nats.urlSecret again" $was) }}
{{- end }}

{{- else if .Values.nats.migrate }}
{{- if $was }}
{{- fail (printf "this release is the cluster %s already: set nats.migrate=false" $was) }}
{{- else if $running }}
{{- fail "nats.migrate needs the daemon stopped: first upgrade with only replicas=0, and wait for its pod to go" }}
{{- end }}

{{- else if $was }}
{{- if and (ne $was $cluster) $running }}
{{- fail (printf "the replicas serve the cluster %s, and %s has none of its data unless you restored a backup there: if you did, first upgrade with only replicas=0, and wait for the pods to go" $was $cluster) }}
{{- end }}

{{- else }}
{{- $job := lookup "batch/v1" "Job" .Release.Namespace (print $name "-migrate") }}
{{- $target := dig "metadata" "annotations" "slicegate/cluster" "" $job }}
{{- $claim := include "slicegate.claim" . }}
{{- if $job }}
{{- if not (dig "status" "succeeded" 0 $job) }}
{{- fail (printf "the Job %s-migrate has not succeeded, so the cluster would start empty: wait for it, or read its log" $name) }}
{{- else if ne $target $cluster }}
{{- fail (printf "the data was moved into the cluster %s, not %s: set daemon.cluster-name back" $target $cluster) }}
{{- end }}
{{- else if or $pods (lookup "v1" "PersistentVolumeClaim" .Release.Namespace $claim) }}
{{- fail (printf "a single daemon's volume is there, and the cluster would start without its data: move that with nats.migrate, as docs/kubernetes.md says, or if it is not needed, uninstall and delete the claim %s" $claim) }}
{{- end }}
{{- end }}

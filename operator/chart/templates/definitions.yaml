{{- /* Not in crds/, which Helm never upgrades. */}}
{{- if .Values.definitions }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}

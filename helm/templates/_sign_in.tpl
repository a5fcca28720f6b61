{{/* The API's variables for its public address and for signing in, as YAML. The client's secret is not among them. */}}
{{- define "veche.signIn" -}}
{{- with .Values.publicUrl | default (.Values.ingress.host | empty | ternary "" (printf "https://%s" .Values.ingress.host)) }}
VECHE_PUBLIC_URL: {{ toJson . }}
{{- end }}
{{- if .Values.oidc.issuer }}
{{- with .Values.oidc }}
VECHE_OIDC_ISSUER: {{ toJson .issuer }}
VECHE_OIDC_AUDIENCES: {{ join "," .audiences | toJson }}
VECHE_OIDC_CLIENT_ID: {{ toJson .clientId }}
VECHE_OIDC_SCOPES: {{ toJson .scopes }}
VECHE_OIDC_TENANT: {{ toJson .tenant }}
VECHE_OIDC_TENANT_CLAIM: {{ toJson .tenantClaim }}
VECHE_OIDC_USER_CLAIM: {{ toJson .userClaim }}
VECHE_OIDC_ROLES_CLAIM: {{ toJson .rolesClaim }}
VECHE_OIDC_ROLES: {{ toJson .roles | toJson }}
{{- end }}
{{- end }}
{{- end }}

"""The hooks that come with Roundel: limits, approvals, typed output, the context guard and tracing."""

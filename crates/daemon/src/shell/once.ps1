

# Follows a one-shot command. PowerShell itself would turn any failure into 1.
if (-not $?) { $Host.SetShouldExit($(if (Get-Variable LASTEXITCODE -ValueOnly -ErrorAction Ignore) { $LASTEXITCODE } else { 1 })) }

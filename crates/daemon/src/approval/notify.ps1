Add-Type -AssemblyName System.Windows.Forms, System.Drawing
$icon = New-Object System.Windows.Forms.NotifyIcon
$icon.Icon = [System.Drawing.SystemIcons]::Question
$icon.Visible = $true
$icon.ShowBalloonTip(8000, $env:SHELLD_TITLE, $env:SHELLD_BODY, 'Info')
Start-Sleep -Seconds 8
$icon.Dispose()

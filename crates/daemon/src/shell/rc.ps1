
# Loads the user's profiles, and then puts back the folder and the variables that they must not change.
# The daemon sets $__shelld_start_folder and $__shelld_kept above.
$__shelld_values = @{}
foreach ($__shelld_name in $__shelld_kept) { $__shelld_values[$__shelld_name] = [Environment]::GetEnvironmentVariable($__shelld_name) }
# A question ends its profile, and gets no answer.
function __shelld_question { throw 'shelld: rc files: loading stopped where a profile asks a question' }
Set-Alias Read-Host __shelld_question
foreach ($__shelld_profile in $PROFILE.AllUsersAllHosts, $PROFILE.AllUsersCurrentHost, $PROFILE.CurrentUserAllHosts, $PROFILE.CurrentUserCurrentHost) {
    if ([IO.File]::Exists($__shelld_profile)) {
        try { . $__shelld_profile } catch { $Host.UI.WriteErrorLine("$_") }
    }
}
Microsoft.PowerShell.Management\Remove-Item Alias:Read-Host
foreach ($__shelld_name in $__shelld_kept) {
    if ($null -eq $__shelld_values[$__shelld_name]) {
        Microsoft.PowerShell.Management\Remove-Item "Env:$__shelld_name" -ErrorAction Ignore
    } else {
        [Environment]::SetEnvironmentVariable($__shelld_name, $__shelld_values[$__shelld_name])
    }
}
try {
    Microsoft.PowerShell.Management\Set-Location -LiteralPath $__shelld_start_folder -ErrorAction Stop
    [Environment]::CurrentDirectory = $__shelld_start_folder
} catch {
    $Host.UI.WriteErrorLine("$_")
    [Environment]::Exit(126)
}

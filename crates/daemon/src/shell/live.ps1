# Makes an interactive PowerShell take its commands from the private channel.
# The daemon sets $__shelld_nonce, _lines, _command_file and _git_editor above.
#
# The host is given one line, a loop over the commands. Ctrl-C and `throw` end that loop, and the host then asks for
# another line. Between commands of its own the host would add a newline to output that lacks one.

$global:__shelld = @{ Run = '0'; Running = $true; Ok = $true; Status = 0; Path = ''; Code = $null; Error = $null; Line = $null }

# An older ConPTY loses a mark of over 255 characters, so none holds more than 180 of a path.
function global:__shelld_mark([string] $body) {
    $clean = $body -replace '\p{Cc}', '?'
    "$([char]27)]7711;$__shelld_nonce;$clean$([char]7)"
}

# $LASTEXITCODE is stale after a cmdlet, so it counts only if it has changed or no error was recorded.
function global:__shelld_status {
    if ($__shelld.Ok) { return 0 }
    $code = $ExecutionContext.SessionState.PSVariable.GetValue('global:LASTEXITCODE')
    $hasError = $global:Error.Count -and -not [object]::ReferenceEquals($global:Error[0], $__shelld.Error)
    if ($code -is [int] -and $code -and ($code -ne $__shelld.Code -or -not $hasError)) { $code } else { 1 }
}

function global:__shelld_report_path([string] $path) {
    [Console]::Out.Write((__shelld_mark "P;$($__shelld.Run);"))
    $offset = 0
    foreach ($piece in [regex]::Matches(($path -replace '\p{Cc}', '?'), '.{1,179}[\uDC00-\uDFFF]?')) {
        [Console]::Out.Write((__shelld_mark "Q;$($__shelld.Run);$offset;$($piece.Value)"))
        $offset += [Text.Encoding]::UTF8.GetByteCount($piece.Value)
    }
}

# May be repeated.
function global:__shelld_end {
    if ($__shelld.Running) { $__shelld.Status = __shelld_status }
    $__shelld.Running = $false
    $path = [string] $env:PATH
    if ($path -cne $__shelld.Path) {
        $__shelld.Path = $path
        __shelld_report_path $path.Substring(0, [Math]::Min($path.Length, 7000))
    }
    $folder = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    # The daemon believes the process's own directory, which Set-Location leaves alone.
    if ([IO.Directory]::Exists($folder)) { try { [Environment]::CurrentDirectory = $folder } catch { } }
    if ($folder.Length -gt 180 -or $folder -match '\p{Cc}') { $folder = '' }
    # An older ConPTY passes a mark on at once, but the text before it only with its next frame.
    if ([Environment]::OSVersion.Platform -eq 'Win32NT') { [Threading.Thread]::Sleep(40) }
    [Console]::Out.Write((__shelld_mark "E;$($__shelld.Run);$($__shelld.Status);$folder"))
}

# The read outlives a loop that is stopped while it waits, so no line is lost.
function global:__shelld_read {
    if ($null -eq $__shelld.Line) { $__shelld.Line = $__shelld.Reader.ReadLineAsync() }
    $line = $__shelld.Line.Result
    if ($null -eq $line -or $line -eq 'exit') { [Environment]::Exit(129) }
    $line
}

# Waits for a command, and gives it as a block.
function global:__shelld_next {
    while (($line = __shelld_read) -ne 'run') {
        $__shelld.Line = $null
        if ($line -ne $__shelld.Run) { $__shelld.Run = $line; $__shelld.Status = 130 }
        __shelld_end
    }
    $__shelld.Line = $null
    $file = [IO.StreamReader]::new([IO.FileStream]::new($__shelld_command_file, 'Open', 'Read', 'ReadWrite'))
    $__shelld.Run, $encoded = $file.ReadLine().Split(' ')
    if ($file.ReadLine() -eq 'git' -and $env:GIT_EDITOR -eq ':') { $env:GIT_EDITOR = $__shelld_git_editor }
    $file.Dispose()
    $command = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($encoded))
    $__shelld.Code = $ExecutionContext.SessionState.PSVariable.GetValue('global:LASTEXITCODE')
    $__shelld.Error = if ($global:Error.Count) { $global:Error[0] }
    $__shelld.Running = $__shelld.Ok = $true
    [Console]::Out.Write((__shelld_mark "S;$($__shelld.Run)"))

    $mistakes = $null
    $null = [Management.Automation.Language.Parser]::ParseInput($command, [ref] $null, [ref] $mistakes)
    if (-not $mistakes) { return [scriptblock]::Create("$command`n`n`$__shelld.Ok = `$?") }
    $Host.UI.WriteErrorLine("ParserError: $($mistakes[0])")
    $__shelld.Running = $false
    $__shelld.Status = 1
    {}
}

function global:__shelld_host_line {
    $last = Microsoft.PowerShell.Core\Get-History -Count 1
    if ($last -and $__shelld.Running) {
        $__shelld.Running = $false
        $__shelld.Status = if ($last.ExecutionStatus -eq 'Stopped') { 130 } elseif ($last.ExecutionStatus -eq 'Failed') { 1 } else { 0 }
    }
    __shelld_end
    'for () { . (__shelld_next) | Microsoft.PowerShell.Core\Out-Default; __shelld_end }'
}

# An empty prompt would be replaced by the default one, so it is a mark that means nothing.
function global:__shelld_prompt { __shelld_mark '-' }

#include load
Microsoft.PowerShell.Core\Remove-Module PSReadLine -ErrorAction Ignore

# An alias wins over a function, so a theme or a module that defines these later changes nothing.
function global:PSConsoleHostReadLine { __shelld_host_line }
Set-Alias -Scope Global -Option Constant PSConsoleHostReadLine __shelld_host_line
Set-Alias -Scope Global -Option Constant prompt __shelld_prompt
[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
if ([Environment]::OSVersion.Platform -eq 'Win32NT') {
    # The file holds the full name of a pipe.
    $__shelld.Pipe = [IO.Pipes.NamedPipeClientStream]::new('.', [IO.File]::ReadAllText($__shelld_lines).Split('\')[-1], [IO.Pipes.PipeDirection]::In)
    $__shelld.Pipe.Connect(10000)
} else {
    $__shelld.Pipe = [IO.FileStream]::new($__shelld_lines, 'Open', 'Read', 'ReadWrite')
}
$__shelld.Reader = [IO.StreamReader]::new($__shelld.Pipe)

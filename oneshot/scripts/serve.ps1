# Runs each line of stdin, which is one command in base64, and then prints the delimiter.
if ($ExecutionContext.SessionState.LanguageMode -ne 'FullLanguage') {
	Write-Error 'a kept shell needs FullLanguage mode; run the command by itself'
	exit 1
}
$OutputEncoding = [Text.UTF8Encoding]::new($false)
try { [Console]::OutputEncoding = $OutputEncoding } catch { $Error.Clear() }
if ($PSStyle) { $PSStyle.OutputRendering = 'PlainText' }

# Keep the pipe, and give programs the null device as their input.
$__ptyctl_lines = [IO.StreamReader]::new([Console]::OpenStandardInput())
$__ptyctl_null = & {
	$windows = [IO.Path]::DirectorySeparatorChar -eq '\'
	$library, $function, $types = if ($windows) { 'kernel32', 'SetStdHandle', ([int], [IntPtr]) } else { 'libc', 'dup2', ([IntPtr], [int]) }
	$native = [Reflection.Emit.AssemblyBuilder]::DefineDynamicAssembly([Reflection.AssemblyName]'ptyctl', 'Run').DefineDynamicModule('ptyctl').DefineType('Native', 'Public')
	$native.DefinePInvokeMethod($function, $library, 'Public, Static, PinvokeImpl', 'Standard', [int], [Type[]]$types, 'Winapi', 'Auto').SetImplementationFlags('PreserveSig')
	$native = $native.CreateType()
	if ($windows) { # .NET Framework opens no device, but a pipe with no writer is as empty
		$empty = [IO.Pipes.AnonymousPipeServerStream]::new('In', 'None')
		$empty.DisposeLocalCopyOfClientHandle()
		$null = $native::SetStdHandle(-10, $empty.SafePipeHandle.DangerousGetHandle())
	} else {
		$empty = [IO.File]::OpenRead('/dev/null')
		$null = $native::dup2($empty.SafeFileHandle.DangerousGetHandle(), 0)
	}
	$empty
}
[Console]::SetIn([IO.TextReader]::Null)

function __ptyctl_delimit($code) {
	foreach ($stream in [Console]::Out, [Console]::Error) { $stream.Write(((@DELIMITER@) -join '') + " $code`n") }
}
__ptyctl_delimit 0

while ($null -ne ($__ptyctl_line = $__ptyctl_lines.ReadLine())) {
	$__ptyctl_line = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($__ptyctl_line))
	$global:LASTEXITCODE, $global:__ptyctl_ok = 0, $null
	# In a nested pipeline, exit ends no more than that.
	$__ptyctl_run = [PowerShell]::Create('CurrentRunspace')
	try {
		$null = [ScriptBlock]::Create($__ptyctl_line) # so that a syntax error quotes only the command
		$__ptyctl_run.AddScript($__ptyctl_line + "`n`n" + '$global:__ptyctl_ok = $?').Commands.Commands[0].MergeMyResults('Error', 'Output')
		$null = $__ptyctl_run.AddCommand('Out-Default').Invoke()
		$__ptyctl_code = if ($__ptyctl_ok) { 0 } elseif ($LASTEXITCODE -or $null -eq $__ptyctl_ok) { $LASTEXITCODE } else { 1 }
	} catch {
		[Console]::Error.WriteLine($_.Exception.GetBaseException().Message)
		$__ptyctl_code = 1
	}
	$__ptyctl_run.Dispose()
	__ptyctl_delimit $__ptyctl_code
}
exit

# UNTESTED: this has never been run on Windows. It should build dist\SClassify-setup.exe, and needs Inno Setup 6.
$ErrorActionPreference = "Stop"
$PSNativeCommandUseErrorActionPreference = $true
Set-Location (Join-Path $PSScriptRoot "..\..")
py -m venv --clear build\venv
build\venv\Scripts\pip install ".[cluster,build]"
build\venv\Scripts\pyinstaller --noconfirm --clean packaging\sclassify.spec
$version = (dist\SClassify\sclassify.exe --version).Split()[-1]
iscc "/DVersion=$version" packaging\windows\sclassify.iss

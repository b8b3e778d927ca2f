; UNTESTED: this has never been run on Windows. build.ps1 gives it to Inno Setup.
[Setup]
AppName=SClassify
AppVersion={#Version}
DefaultDirName={autopf}\SClassify
PrivilegesRequired=lowest
ChangesAssociations=yes
LicenseFile=..\..\LICENSE
OutputDir=..\..\dist
OutputBaseFilename=SClassify-setup

[Files]
Source: "..\..\dist\SClassify\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\SClassify"; Filename: "{app}\sclassify-gui.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.sclassify"; ValueType: string; ValueData: "SClassify.Project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\SClassify.Project"; ValueType: string; ValueData: "SClassify project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\SClassify.Project\shell\open\command"; ValueType: string; ValueData: """{app}\sclassify-gui.exe"" ""%1"""

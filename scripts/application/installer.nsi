; The per-user installer. installer.py passes the definitions.
;   setup.exe [/S] [/D=DIRECTORY]     /S is silent. The exit status is 2 if nothing was changed.
;   uninstall.exe [/S] [/UPGRADE]     /UPGRADE deletes only the files.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID ${COMPRESSOR}

!include FileFunc.nsh
!include Integration.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Pressmark"
!define FILE_TYPE "Pressmark.MARC"
!define WINDOW_PROGRAM "$INSTDIR\pressmark-desktop.exe"
!define UNINSTALLER "$INSTDIR\uninstall.exe"

Name "Pressmark"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Pressmark"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" "InstallLocation"
BrandingText "Pressmark ${VERSION}"
AllowSkipFiles off

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "This installs Pressmark ${VERSION} for you alone, and needs no administrator. \
  It replaces an earlier version, and keeps your catalogues and settings."
!define MUI_FINISHPAGE_RUN "${WINDOW_PROGRAM}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes Pressmark and its nightly updates. \
  Your catalogues and settings are kept."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro ExitWithError MESSAGE
  MessageBox MB_OK|MB_ICONSTOP "${MESSAGE}" /SD IDOK
  SetErrorLevel 2
  Quit
!macroend

; Windows refuses to open a running program for writing.
!macro WaitUntilNotRunning PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
      "Pressmark is running. Close it, or let its update finish." /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

!macro WaitUntilNoProgramRuns
  !insertmacro WaitUntilNotRunning pressmark.exe
  !insertmacro WaitUntilNotRunning pressmark-background.exe
  !insertmacro WaitUntilNotRunning pressmark-desktop.exe
!macroend

!macro ForEachExtension MACRO
  !insertmacro ${MACRO} .marc
  !insertmacro ${MACRO} .marcxml
  !insertmacro ${MACRO} .mrc
  !insertmacro ${MACRO} .mrk
!macroend

; This adds to "Open with", and leaves the default program, such as MarcEdit, as it is.
!macro RegisterExtension EXTENSION
  WriteRegStr HKCU "Software\Classes\${EXTENSION}\OpenWithProgids" "${FILE_TYPE}" ""
!macroend

!macro UnregisterExtension EXTENSION
  DeleteRegValue HKCU "Software\Classes\${EXTENSION}\OpenWithProgids" "${FILE_TYPE}"
!macroend

Function .onInit
  ${IfNot} ${RunningX64}
  ${OrIfNot} ${AtLeastWin10}
    !insertmacro ExitWithError "Pressmark needs 64-bit Windows 10 or later."
  ${EndIf}
FunctionEnd

Section
  !insertmacro WaitUntilNoProgramRuns
  ${If} ${FileExists} "${UNINSTALLER}"
    ; Only the old version knows its own files. With _?= it runs in place, so that it can be waited for.
    ClearErrors
    ExecWait '"${UNINSTALLER}" /S /UPGRADE _?=$INSTDIR' $0
    ${If} ${Errors}
    ${OrIf} $0 <> 0
      !insertmacro ExitWithError "The earlier version in $INSTDIR could not be removed."
    ${EndIf}
  ${ElseIf} ${FileExists} "$INSTDIR\lib"
  ${OrIf} ${FileExists} "$INSTDIR\share"
    !insertmacro ExitWithError "$INSTDIR has a lib or share folder, which uninstalling would delete."
  ${EndIf}

  ; The uninstaller comes first, so that an interrupted installation can be removed or repeated.
  SetOutPath "$INSTDIR"
  WriteUninstaller "${UNINSTALLER}"
  File /r "${APPLICATION}\*"

  CreateShortcut /NoWorkingDir "$SMPROGRAMS\Pressmark.lnk" "${WINDOW_PROGRAM}"
  WriteRegStr HKCU "Software\Classes\${FILE_TYPE}" "" "MARC records"
  WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\DefaultIcon" "" "${WINDOW_PROGRAM},0"
  WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\shell\open" "FriendlyAppName" "Pressmark"
  WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\shell\open\command" "" '"${WINDOW_PROGRAM}" "%1"'
  !insertmacro ForEachExtension RegisterExtension
  ${NotifyShell_AssocChanged}

  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "Pressmark"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "${WINDOW_PROGRAM},0"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"${UNINSTALLER}"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" "QuietUninstallString" '"${UNINSTALLER}" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "EstimatedSize" ${SIZE_KB}
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoModify" 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoRepair" 1
SectionEnd

Section Uninstall
  !insertmacro WaitUntilNoProgramRuns
  ${GetParameters} $0
  ClearErrors
  ${GetOptions} $0 "/UPGRADE" $1
  ${If} ${Errors}
    ExecWait '"$INSTDIR\pressmark-background.exe" schedule --remove-all'
    Delete "$SMPROGRAMS\Pressmark.lnk"
    !insertmacro ForEachExtension UnregisterExtension
    DeleteRegKey HKCU "Software\Classes\${FILE_TYPE}"
    DeleteRegKey HKCU "${UNINSTALL_KEY}"
    ${NotifyShell_AssocChanged}
  ${EndIf}
  !include "${DELETIONS}"
  ; If a file was in use, the uninstaller stays, so that a later installation recognises the directory.
  ${IfNot} ${FileExists} "$INSTDIR\lib"
  ${AndIf} "$EXEPATH" != "${UNINSTALLER}"
    Delete "${UNINSTALLER}"
    RMDir "$INSTDIR"
  ${EndIf}
SectionEnd

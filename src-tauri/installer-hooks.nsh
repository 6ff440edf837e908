; What Patchbay adds to Tauri's Windows installer. tests/installers/windows.mjs tests it.
;
; Tauri includes this file before it defines its own names, so only the macros can use those.

!define DATA_HOME "$LOCALAPPDATA\patchbay"
!define AUTOSTART_KEY "Software\Microsoft\Windows\CurrentVersion\Run"
; Holds the earlier copies of patchbay.exe that clients still run.
!define REPLACED_FOLDER "$INSTDIR\replaced"
; An installer tells its version in this variable to the uninstaller that it starts.
!define VERSION_VARIABLE "PATCHBAY_INSTALLER_VERSION"

!define MUI_CUSTOMFUNCTION_GUIINIT BeforeFirstPage

; Where the last patchbay.exe was moved to.
Var MovedCommandLine

; Leaves the exit status in $0.
!macro RunCommandLine arguments
  nsExec::ExecToLog '"$INSTDIR\patchbay.exe" ${arguments}'
  Pop $0
!macroend

!macro ChangePath command
  !insertmacro RunCommandLine "installer ${command}"
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=5000
!macroend

; Linked clients keep patchbay.exe running. Windows does not let it be replaced or deleted then, but lets it be moved.
!macro MoveCommandLine from to
  ${If} ${FileExists} "${from}\patchbay.exe"
    CreateDirectory "${to}"
    GetTempFileName $MovedCommandLine "${to}"
    Delete $MovedCommandLine
    Rename "${from}\patchbay.exe" $MovedCommandLine
  ${EndIf}
!macroend

!macro DeleteReplacedCopies
  Delete "${REPLACED_FOLDER}\*.tmp"
  RMDir "${REPLACED_FOLDER}"
!macroend

; Tauri's default folder is the one in which Patchbay keeps its data.
Function KeepOutOfDataHome
  ${If} $INSTDIR == "${DATA_HOME}"
    StrCpy $INSTDIR "$LOCALAPPDATA\Programs\Patchbay"
  ${EndIf}
FunctionEnd

Function .onInstFailed
  ${If} $MovedCommandLine != ""
  ${AndIfNot} ${FileExists} "$INSTDIR\patchbay.exe"
    Rename $MovedCommandLine "$INSTDIR\patchbay.exe"
  ${EndIf}
FunctionEnd

; This is the only hook outside a section, where a function can be defined that knows the version.
!macro NSIS_HOOK_PREFINISHPAGE
  Function BeforeFirstPage
    Call KeepOutOfDataHome
    System::Call 'kernel32::SetEnvironmentVariable(t "${VERSION_VARIABLE}", t "${VERSION}")'
  FunctionEnd
!macroend

!macro NSIS_HOOK_PREINSTALL
  ; A silent installer has had no pages. Tauri has just created its default folder, which goes again if it is empty.
  Call KeepOutOfDataHome
  SetOutPath $INSTDIR
  RMDir "${DATA_HOME}"

  ; Tauri makes this check after the hook, but the user must be able to cancel before anything is moved.
  !insertmacro CheckIfAppIsRunning "$INSTDIR\${MAINBINARYNAME}.exe" "${PRODUCTNAME}"
  !insertmacro CheckIfAppIsRunning "${DATA_HOME}\${MAINBINARYNAME}.exe" "${PRODUCTNAME}"

  ; The first release installed itself into the data home.
  Delete "${DATA_HOME}\${MAINBINARYNAME}.exe"
  Delete "${DATA_HOME}\uninstall.exe"
  !insertmacro MoveCommandLine "${DATA_HOME}" "${REPLACED_FOLDER}"

  !insertmacro MoveCommandLine $INSTDIR "${REPLACED_FOLDER}"
!macroend

!macro NSIS_HOOK_POSTINSTALL
  !insertmacro ChangePath add-to-path
  ; Clients stay connected, and their next request starts the new release.
  !insertmacro RunCommandLine quit
  ; Any command that reads the home has linked entries follow the program to another folder.
  !insertmacro RunCommandLine status
  !insertmacro DeleteReplacedCopies

  ReadRegStr $0 HKCU "${AUTOSTART_KEY}" "${PRODUCTNAME}"
  ${If} $0 != ""
    WriteRegStr HKCU "${AUTOSTART_KEY}" "${PRODUCTNAME}" '"$INSTDIR\${MAINBINARYNAME}.exe" --hidden'
  ${EndIf}
!macroend

!macro OfferToUnlink
  ClearErrors
  ${GetOptions} $InstallerArgs "/UNLINK" $0
  ${IfNot} ${Errors}
    Goto unlink
  ${EndIf}
  ${If} $PassiveMode = 1
    Goto after_unlinking
  ${EndIf}
  MessageBox MB_YESNO|MB_ICONQUESTION \
    "Unlink every AI client?$\n$\nA linked client cannot reach its servers once Patchbay is gone. Unlinking puts \
    the servers and their keys back into the client's own settings." /SD IDNO IDNO after_unlinking

  unlink:
  !insertmacro RunCommandLine "unlink --all"
  ${If} $0 != 0
    MessageBox MB_YESNO|MB_ICONEXCLAMATION|MB_DEFBUTTON2 \
      "Not every client could be unlinked. To see why, run `patchbay unlink --all` in a terminal.$\n$\nUninstall \
      Patchbay all the same?" /SD IDNO IDYES after_unlinking
    Abort "Patchbay is still installed."
  ${EndIf}
  after_unlinking:
!macroend

!macro NSIS_HOOK_PREUNINSTALL
  ; By default an upgrade runs the old uninstaller, and Tauri does not tell it so. It would drop the start at login.
  ReadEnvStr $0 "${VERSION_VARIABLE}"
  ${If} $0 != ""
  ${AndIf} $0 != "${VERSION}"
    StrCpy $UpdateMode 1
  ${EndIf}

  !insertmacro CheckIfAppIsRunning "$INSTDIR\${MAINBINARYNAME}.exe" "${PRODUCTNAME}"
  ${If} $UpdateMode <> 1
  ${AndIf} ${FileExists} "$INSTDIR\patchbay.exe"
    !insertmacro OfferToUnlink
    !insertmacro RunCommandLine quit
  ${EndIf}
  ; An upgrade adds its own folder, which may be another.
  !insertmacro ChangePath remove-from-path

  Delete "$INSTDIR\patchbay.exe"
  !insertmacro MoveCommandLine $INSTDIR "${REPLACED_FOLDER}"
  !insertmacro DeleteReplacedCopies
!macroend

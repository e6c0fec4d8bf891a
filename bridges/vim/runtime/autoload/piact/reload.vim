" Brings buffers up to date with their files, through Vim's own check, which keeps cursors and undo.

" That check stops to ask about a file that did not exist when its buffer was opened, so note which those are.
function! piact#reload#watch() abort
  augroup piact_reload
    autocmd!
    autocmd BufNewFile * let b:piact_absent = 1
    autocmd BufReadPost,BufWritePost * if expand('<afile>:p') ==# expand('%:p') | unlet! b:piact_absent b:piact_gone | endif
    autocmd BufWritePost,FileWritePost,FileAppendPost * call s:saved(expand('<afile>:p'))
    " Neovim holds new diagnostics until their own buffer leaves Insert mode, but it is the chat that is in it.
    if has('nvim')
      autocmd DiagnosticChanged * if exists('b:piact')
            \ | call luaeval('vim.diagnostic.show(nil, _A, nil, {update_in_insert = true})', +expand('<abuf>'))
            \ | endif
    endif
  augroup END
  for buffer in filter(s:files(), {_, buffer -> !filereadable(buffer.name)})
    call setbufvar(buffer.bufnr, 'piact_absent', 1)
  endfor
endfunction

" So that /undo does not take the user's own save for the work of a shell command.
function! s:saved(path) abort
  for chat in filter(piact#chat#all(), {_, chat -> !piact#chat#has_stopped(chat)})[:0]
    call piact#chat#request(chat, 'saved', {'text': a:path})
  endfor
endfunction

function! s:files() abort
  return filter(getbufinfo({'bufloaded': 1}),
        \ {_, buffer -> buffer.name !=# '' && getbufvar(buffer.bufnr, '&buftype') ==# ''})
endfunction

" While pi works, Vim's own check may be first, as after CTRL-Z. It would ask, and by default keep the old text.
function! piact#reload#listen() abort
  autocmd! piact_reload FileChangedShell
  if exists('s:reason') || !empty(s:working())
    autocmd piact_reload FileChangedShell * call s:decide()
  endif
endfunction

function! s:working() abort
  return filter(piact#chat#all(), {_, chat -> (chat.busy || !empty(chat.unconfirmed)) && chat.companion ==# ''})
endfunction

" A selection, a range being typed and :s///c would go on to change whatever a reload put on their lines.
function! s:holds_lines() abort
  return !exists('b:piact') && (mode(1) =~? "^\\%(r?\\|[vs\<C-V>\<C-S>]\\)" || getcmdline() =~# "^[0-9'.]")
endfunction

" `except` names the files, without their folders, that pi may be writing just now.
function! piact#reload#check(chat, except, ...) abort
  call timer_stop(get(s:, 'later', -1))
  if s:holds_lines()
    let s:later = timer_start(100, function('piact#reload#check', [a:chat, a:except]))
    return
  endif
  " Unless it gets to s:decide(), the check waits at a question that is not shown.
  let settings = [&g:autoread, &eventignore]
  setglobal noautoread eventignore-=all eventignore-=FileChangedShell
  let s:reason = ''
  call piact#reload#listen()
  try
    for buffer in filter(s:files(), {_, file -> index(a:except, fnamemodify(file.name, ':t')) < 0})
      call s:report(a:chat, s:check(buffer), buffer.name)
    endfor
  finally
    unlet s:reason
    call piact#reload#listen()
    let [&g:autoread, &eventignore] = settings
  endtry
endfunction

function! s:report(chat, news, path, ...) abort
  if a:news =~# 'changed\|conflict\|deleted'
    call piact#chat#request(a:chat, 'disk', {'id': a:news, 'text': a:path})
    call piact#chat#announce(a:news ==# 'changed' ? 'PiReloaded' : 'PiConflict')
  endif
endfunction

" Returns what v:fcs_reason would, or ''.
function! s:check(buffer) abort
  let s:reason = ''
  if !get(a:buffer.variables, 'piact_absent')
    execute 'silent! checktime' a:buffer.bufnr
  elseif filereadable(a:buffer.name) && !a:buffer.changed
    call s:read(a:buffer)
  elseif filereadable(a:buffer.name) && a:buffer.variables.piact_absent == 1
    let [s:reason, a:buffer.variables.piact_absent] = ['conflict', 2]
  endif
  return getbufvar(a:buffer.bufnr, 'changedtick') != a:buffer.changedtick ? 'changed' : s:reason
endfunction

function! s:read(buffer) abort
  if empty(a:buffer.windows)
    execute 'bunload' a:buffer.bufnr
    silent call bufload(a:buffer.bufnr)
  else
    call win_execute(a:buffer.windows[0], 'edit', 'silent!')
  endif
endfunction

function! s:decide() abort
  let [buffer, gone] = [str2nr(expand('<abuf>')), v:fcs_reason ==# 'deleted']
  let reason = gone && getbufvar(buffer, 'piact_gone') ? '' : v:fcs_reason  " each check finds it gone again
  call setbufvar(buffer, 'piact_gone', gone)
  if exists('s:reason')  " the check is ours
    let s:reason = reason
  else
    call timer_start(0, function('s:report', [s:working()[0], reason, expand('<afile>:p')]))
  endif
  " 'edit' also finds the encoding and line endings anew.
  let v:fcs_choice = gone || getbufvar(buffer, '&modified') ? '' : 'edit'
endfunction

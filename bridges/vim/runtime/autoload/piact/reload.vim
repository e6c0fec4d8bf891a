" Brings buffers up to date with their files, through Vim's own check, which keeps cursors and undo.

" That check stops to ask about a file that did not exist when its buffer was opened, so note which those are.
function! piact#reload#watch() abort
  augroup piact_reload
    autocmd!
    autocmd BufNewFile * let b:piact_absent = 1
    autocmd BufReadPost,BufWritePost * if expand('<afile>:p') ==# expand('%:p') | unlet! b:piact_absent | endif
    autocmd BufWritePost,FileWritePost,FileAppendPost * call s:saved(expand('<afile>:p'))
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

" `except` names the files, without their folders, that pi may be writing just now.
function! piact#reload#check(chat, except) abort
  let [autoread, &g:autoread] = [&g:autoread, 0]
  autocmd piact_reload FileChangedShell * call s:decide()
  try
    for buffer in filter(s:files(), {_, file -> index(a:except, fnamemodify(file.name, ':t')) < 0})
      let news = s:check(buffer)
      if news !=# ''
        call piact#chat#request(a:chat, 'disk', {'id': news, 'text': buffer.name})
        call piact#chat#announce(news ==# 'changed' ? 'PiReloaded' : 'PiConflict')
      endif
    endfor
  finally
    autocmd! piact_reload FileChangedShell
    let &g:autoread = autoread
  endtry
endfunction

" Returns 'changed', 'conflict', 'deleted' or ''.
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
  let unsaved = getbufvar(str2nr(expand('<abuf>')), '&modified')
  let s:reason = v:fcs_reason =~# 'conflict\|deleted' ? v:fcs_reason : ''
  " 'edit' also finds the encoding and line endings anew.
  let v:fcs_choice = unsaved || v:fcs_reason ==# 'deleted' ? '' : 'edit'
endfunction

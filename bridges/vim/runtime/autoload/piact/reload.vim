" Brings buffers up to date with their files, through Vim's own check, which keeps cursors and undo.

" That check stops to ask about a file that did not exist when its buffer was opened, so note which those are.
function! piact#reload#watch() abort
  augroup piact_reload
    autocmd!
    autocmd BufNewFile * let b:piact_absent = 1
    autocmd BufReadPost,BufWritePost * if expand('<afile>:p') ==# expand('%:p') | unlet! b:piact_absent | endif
  augroup END
  for buffer in filter(s:files(), {_, buffer -> !filereadable(buffer.name)})
    call setbufvar(buffer.bufnr, 'piact_absent', 1)
  endfor
endfunction

function! s:files() abort
  return filter(getbufinfo({'bufloaded': 1}),
        \ {_, buffer -> buffer.name !=# '' && getbufvar(buffer.bufnr, '&buftype') ==# ''})
endfunction

function! piact#reload#check(chat) abort
  let [autoread, &g:autoread] = [&g:autoread, 0]
  autocmd piact_reload FileChangedShell * call s:decide()
  try
    for buffer in s:files()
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
    call piact#reload#in_buffer(a:buffer.bufnr, 'silent! edit')
  elseif filereadable(a:buffer.name) && a:buffer.variables.piact_absent == 1
    let [s:reason, a:buffer.variables.piact_absent] = ['conflict', 2]
  endif
  return getbufvar(a:buffer.bufnr, 'changedtick') != a:buffer.changedtick ? 'changed' : s:reason
endfunction

function! s:decide() abort
  let unsaved = getbufvar(str2nr(expand('<abuf>')), '&modified')
  let s:reason = v:fcs_reason =~# 'conflict\|deleted' ? v:fcs_reason : ''
  " 'edit' also finds the encoding and line endings anew.
  let v:fcs_choice = unsaved || v:fcs_reason ==# 'deleted' ? '' : 'edit'
endfunction

" Run a command in a buffer that may have no window.
function! piact#reload#in_buffer(buffer, command) abort
  let windows = win_findbuf(a:buffer)
  if has('nvim')
    call luaeval('vim.api.nvim_buf_call(_A[1], function() vim.cmd(_A[2]) end)', [a:buffer, a:command])
  elseif !empty(windows)
    call win_execute(windows[0], a:command, '')
  else
    let popup = popup_create(a:buffer, {'hidden': 1})
    try
      call win_execute(popup, a:command, '')
    finally
      call popup_close(popup)
    endtry
  endif
endfunction

" piact: the pi coding agent in Vim and Neovim. This file only declares; autoload/ does the work.
if exists('g:loaded_piact') || &compatible
  finish
endif
let g:loaded_piact = 1

if !has('nvim-0.10') && (has('nvim') || v:version < 900 || !has('job') || !has('popupwin'))
  command! -nargs=* PiOpen echomsg 'piact needs Vim 9.0 with +job and +popupwin, or Neovim 0.10.'
  finish
endif

" `piact vim` and `piact setup` source this file from where piact is installed.
let s:root = escape(expand('<sfile>:p:h:h'), ',')
if stridx(',' . &runtimepath . ',', ',' . s:root . ',') < 0
  let &runtimepath = s:root . ',' . &runtimepath
endif

command! -nargs=* -complete=customlist,piact#complete#message PiOpen call piact#open(<q-args>)
command! -nargs=* -range -complete=customlist,piact#complete#message PiSend
      \ call piact#send(<q-args>, <range> ? [<line1>, <line2>] : [])
command! -nargs=* -complete=customlist,piact#complete#message PiCompanion call piact#companion(<q-args>)
command! -bar PiAbort call piact#ask_open_chat('abort')
command! -bar PiClear call piact#ask('clear')
command! -bar PiRestart call piact#ask('restart')
command! -bar PiThinking call piact#toggle_thinking()
command! -bar PiClose call piact#close()
command! -bar PiChanges call piact#ask('changes')
command! -bar PiReview call piact#review()
command! -nargs=? -complete=file PiFile call piact#file(<q-args>)
command! -nargs=? -bang -complete=custom,piact#complete#answer PiAnswer call piact#answer(<q-args>, <bang>0)
command! -nargs=? -complete=customlist,piact#complete#model PiModel call piact#set('model', '/model', <q-args>)
command! -nargs=? -complete=custom,piact#complete#effort PiEffort call piact#set('effort', '/thinking', <q-args>)
command! -nargs=* -complete=custom,piact#complete#sessions PiSessions call piact#sessions(<q-args>)

augroup piact_session
  autocmd!
  autocmd SessionLoadPost __Pi*__ call piact#session#loaded()
augroup END

" The state file for /ide. The timer keeps its cost out of start-up.
call timer_start(0, {-> piact#ide#start()})

nnoremap <Plug>(piact-open) <Cmd>PiOpen<CR>
nnoremap <Plug>(piact-close) <Cmd>PiClose<CR>
nnoremap <Plug>(piact-thinking) <Cmd>PiThinking<CR>
nnoremap <Plug>(piact-sessions) <Cmd>PiSessions<CR>
nnoremap <Plug>(piact-changes) <Cmd>PiChanges<CR>
nnoremap <Plug>(piact-review) <Cmd>PiReview<CR>
nnoremap <Plug>(piact-abort) <Cmd>PiAbort<CR>
inoremap <Plug>(piact-abort) <Cmd>PiAbort<CR>
nnoremap <Plug>(piact-answer) <Cmd>PiAnswer<CR>
inoremap <Plug>(piact-answer) <Cmd>PiAnswer<CR>
xnoremap <Plug>(piact-send) :PiSend<Space>

let s:keys = get(g:, 'pi_chat_map', '<leader>pi')
if type(s:keys) == v:t_string && s:keys !=# '' && maparg(s:keys, 'n') ==# '' && !hasmapto('<Plug>(piact-open)')
  execute 'nmap' substitute(escape(s:keys, '|'), ' ', '<Space>', 'g') '<Plug>(piact-open)'
endif

function! PiChatStatusText() abort
  return s:status('text', 'pi chat')
endfunction

function! PiChatStatusModel() abort
  return substitute(s:status('model', ''), '.\+', ' & ', '')
endfunction

function! PiChatStatusUsage() abort
  return s:status('usage', '')
endfunction

" A user's status line calls these from the start, and that must load nothing.
function! s:status(part, otherwise) abort
  return exists('*piact#chat#current') ? get(get(piact#chat#current(), 'status', {}), a:part, a:otherwise)
        \ : a:otherwise
endfunction
